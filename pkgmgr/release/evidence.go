package release

import (
	"context"
	"errors"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
)

// A Signature is a statement that was verified, and found to be about the
// release that it came with.
type Signature struct {
	*signing.Statement
	Bundle string `json:"bundle"` // the digest of Data
	Data   []byte `json:"-"`
}

// Evidence is all that has been signed about one release, by anyone.
type Evidence struct {
	Signatures []Signature // release statements, and plain cosign signatures
	Approvals  []Signature
	Yanks      []Signature // and their undoing

	// Rejected says why each other bundle does not count.
	Rejected []error
}

// Evidence fetches and verifies the bundles that are attached to a release.
func (r *Reader) Evidence(ctx context.Context, release *Release) (*Evidence, error) {
	key := registry.Reference(release.Repository, release.Manifest)
	return r.evidence.get(key+" "+release.Version, func() (*Evidence, error) {
		remote, err := r.open(release.Repository)
		if err != nil {
			return nil, err
		}
		bundles, err := r.lastBundles(release)
		if !r.Offline {
			if bundles, err = remote.Bundles(ctx, release.Artifact.Digest, bundles); err == nil {
				err = remember(r.Cache, bundlesKind, key, bundles)
			}
		}
		if err != nil {
			return nil, err
		}
		return r.weigh(ctx, release, bundles), ctx.Err()
	})
}

// lastBundles returns what was attached to a release when last asked.
func (r *Reader) lastBundles(release *Release) ([]registry.Bundle, error) {
	what := "the list of signatures of " + release.String()
	bundles, err := recall[[]registry.Bundle](r.Cache, bundlesKind, registry.Reference(release.Repository, release.Manifest), what)
	for _, bundle := range bundles {
		if bundle.Data != nil && digest.FromBytes(bundle.Data) != bundle.Digest {
			return nil, notCached(what)
		}
	}
	return bundles, err
}

func (r *Reader) weigh(ctx context.Context, release *Release, bundles []registry.Bundle) *Evidence {
	evidence := &Evidence{}
	for _, bundle := range bundles {
		signature, err := r.verify(ctx, release, bundle.Data)
		switch {
		case err != nil:
			evidence.Rejected = append(evidence.Rejected, err)
		case signature.Kind == signing.KindApproval:
			evidence.Approvals = append(evidence.Approvals, signature)
		case signature.Kind == signing.KindYank:
			evidence.Yanks = append(evidence.Yanks, signature)
		case signature.Kind != signing.KindOther:
			evidence.Signatures = append(evidence.Signatures, signature)
		}
	}
	return evidence
}

// verify checks that a bundle is soundly signed, and is about this release.
func (r *Reader) verify(ctx context.Context, release *Release, bundle []byte) (Signature, error) {
	if bundle == nil {
		return Signature{}, fault.Refuse("%w: the registry lists it, but has lost or damaged it", signing.ErrInvalid)
	}
	statement, err := r.Verifier.Verify(ctx, bundle, release.subject())
	if err == nil && statement.Kind != signing.KindOther {
		err = statement.CheckAbout(release.Package(), signing.Package{})
	}
	return Signature{Statement: statement, Bundle: digest.FromBytes(bundle).String(), Data: bundle}, err
}

// subject is the digest that a signature must be about. A file has no manifest.
func (r *Release) subject() string {
	if r.Artifact == nil {
		return r.Archive
	}
	return r.Manifest
}

// Package returns what a statement must agree with to be about this release.
func (r *Release) Package() signing.Package {
	account := signing.Package{Version: r.Version, Subjects: r.Subjects}
	if r.Artifact != nil {
		_, account.Name = registry.Split(r.Repository)
	}
	if r.Summary != nil {
		account.ContentHash = r.Summary.Content
	}
	return account
}

// unchecked returns the error of a bundle that could not be checked either way.
func (e *Evidence) unchecked() error {
	for _, err := range e.Rejected {
		if errors.Is(err, signing.ErrUnchecked) {
			return err
		}
	}
	return nil
}
