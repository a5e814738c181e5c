// Package gate decides whether a release may become a version.
//
// It has no rules of its own. It reads a release from the registry's storage
// instead of over the network, and then calls the very checks that a client
// makes before installing: so whatever the gate admits, a client with the same
// policy will install, whichever tool pushed it.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

const sigstoreLifetime = 5 * time.Minute

// Refusal is an error that is the release's fault and not the registry's, and
// so is fit to show to its publisher.
type Refusal struct{ Reason error }

func (r *Refusal) Error() string { return r.Reason.Error() }
func (r *Refusal) Unwrap() error { return r.Reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Errorf(format, args...)} }

// Gate judges the releases of one registry.
type Gate struct {
	store  *store.Store
	host   string
	policy *policy.Policy
	trust  *policy.Trust

	newSigstore func() *signing.Sigstore
	mu          sync.Mutex
	verifier    *signing.Verifier
	renewed     time.Time
}

// New returns the gate of a registry that policies know as host. The signers
// that rules name are the ones it trusts.
func New(storage *store.Store, host string, rules *policy.Policy, newSigstore func() *signing.Sigstore) (*Gate, error) {
	trust, err := policy.LoadTrust("", rules)
	if err != nil {
		return nil, err
	}
	return &Gate{store: storage, host: host, policy: rules, trust: trust, newSigstore: newSigstore}, nil
}

// judge renews its verifier now and then. A Sigstore loads its root once, which
// suits a command, but a server must outlive an outage and a change of keys.
func (g *Gate) judge() vet.Judge {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.renewed) > sigstoreLifetime {
		g.verifier, g.renewed = &signing.Verifier{Keys: g.trust.Keys(), Sigstore: g.newSigstore()}, time.Now()
	}
	return vet.Judge{Verifier: g.verifier, Trust: g.trust}
}

// IsVersion reports whether clients take a tag for a version.
func IsVersion(tag string) bool {
	version, err := semver.StrictNewVersion(tag)
	return err == nil && version.Metadata() == ""
}

// Source returns a repository's name as policies and clients write it.
func (g *Gate) Source(repository string) string { return g.host + "/" + repository }

// TrustedAs returns what the registry's policy calls a signer, or "" if the
// policy does not name them for this repository.
func (g *Gate) TrustedAs(repository string, signer signing.Signer) string {
	if name, trusted := g.trust.Name(g.Source(repository), signer); trusted {
		return name
	}
	return ""
}

// CheckManifest refuses a manifest that could never be admitted, whatever its
// blobs held.
func (g *Gate) CheckManifest(manifest *store.Manifest) error {
	_, err := artifactOf(manifest)
	return err
}

func artifactOf(manifest *store.Manifest) (*registry.Artifact, error) {
	artifact, err := registry.ReadArtifact(manifest.Bytes, nil)
	switch {
	case err != nil:
		return nil, &Refusal{err}
	case artifact.Foreign():
		return nil, refuse("this registry takes skills of type %s; unpack this one, and publish it with skillpm", registry.ArtifactType)
	case manifest.Subject != nil:
		return nil, refuse("a release cannot have a subject")
	}
	return artifact, nil
}

// Admit returns nil if a manifest may be tagged as a version, and a [Refusal]
// if it may not. Its blobs and signatures must be in the repository already.
func (g *Gate) Admit(ctx context.Context, repository, version string, manifest *store.Manifest) error {
	contents, err := g.Open(ctx, repository, version, manifest)
	if err != nil {
		return err
	}
	defer contents.Close()
	vetted, err := g.Vet(ctx, contents)
	if err != nil {
		return err
	}
	err = g.policy.Check(vetted.Facts(contents.Package))
	if refused, ok := errors.AsType[*policy.Refusal](err); ok {
		// The rule's file is on the server, where its path means nothing to a publisher.
		return refuse("the registry's policy does not allow it: %s (%s)", refused.Reason, refused.Rule)
	}
	return err
}

// Vet checks the signatures that are attached to a release.
func (g *Gate) Vet(ctx context.Context, contents *Contents) (*vet.Vetted, error) {
	bundles, err := g.bundles(ctx, contents)
	if err != nil {
		return nil, err
	}
	judge := g.judge()
	vetted, err := judge.Vet(contents.Release, judge.Weigh(ctx, contents.Release, bundles), signing.Signer{})
	if err == nil {
		err = vetted.Agree(contents.Package)
	}
	if err != nil {
		return nil, &Refusal{err}
	}
	return vetted, nil
}

// bundles returns the Sigstore bundles among a release's referrers.
func (g *Gate) bundles(ctx context.Context, contents *Contents) ([]registry.Bundle, error) {
	referrers, err := g.store.Referrers(ctx, contents.repository, contents.Release.Artifact.Digest)
	if err != nil {
		return nil, err
	}
	var bundles []registry.Bundle
	for _, referrer := range referrers {
		manifest, err := g.store.Manifest(ctx, contents.repository, referrer.Digest)
		if err != nil {
			return nil, err
		}
		layer, isBundle := registry.BundleOf(referrer, manifest.Manifest)
		if !isBundle {
			continue
		}
		// A bundle that cannot be had is left without data, which counts against it.
		data, err := g.readBlob(ctx, contents.repository, layer, registry.MaxBundleSize)
		if err != nil && !errors.As(err, new(*Refusal)) {
			return nil, err
		}
		bundles = append(bundles, registry.Bundle{Referrer: referrer.Digest, Digest: layer.Digest, Data: data})
	}
	slices.SortStableFunc(bundles, func(a, b registry.Bundle) int { return strings.Compare(string(a.Digest), string(b.Digest)) })
	return bundles, nil
}
