package pkgmgr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// pushWorkers is how many releases are uploaded at once. Registries limit
// writes far sooner than reads.
const pushWorkers = 16

// A parcel is a release on its way to a registry.
type parcel struct {
	repository string
	summary    skill.Summary
	artifact   *registry.Artifact
	config     []byte
	archive    io.ReaderAt
	signatures []vet.Signature
	uploaded   bool // the registry lacks only the signatures
}

// sign adds a statement about the parcel. It is verified at once, so that
// nothing is pushed which an installer would refuse.
func (p *parcel) sign(ctx context.Context, reader *release.Reader, credential signing.Credential, predicate signing.Predicate) (vet.Signature, error) {
	signature, err := signArtifact(ctx, reader, credential, p.artifact, predicate)
	if err != nil {
		return signature, fmt.Errorf("signing %s: %w", p.summary.Name, err)
	}
	p.signatures = append(p.signatures, signature)
	return signature, nil
}

func signArtifact(ctx context.Context, reader *release.Reader, credential signing.Credential, artifact *registry.Artifact, predicate signing.Predicate) (vet.Signature, error) {
	subjects := signing.Subjects{Manifest: artifact.Digest.String(), Archive: artifact.Layer.Digest.String()}
	bundle, err := credential.Sign(ctx, subjects, predicate)
	if err != nil {
		return vet.Signature{}, err
	}
	statement, err := reader.Verifier.Verify(ctx, bundle, subjects.Manifest)
	return vet.Signature{Statement: statement, Bundle: digest.FromBytes(bundle).String(), Data: bundle}, err
}

// ship pushes parcels by digest, attaches their signatures, and only then tags
// them, dependencies first. So whenever it stops, every version that can be seen
// is signed and can be installed, and running it again finishes the job.
func (m *Manager) ship(ctx context.Context, client *registry.Client, parcels []*parcel) error {
	err := each(ctx, m, "Pushing", pushWorkers, parcels, func(ctx context.Context, p *parcel) error {
		return p.push(ctx, client)
	})
	if err != nil {
		return err
	}
	for _, wave := range dependenciesFirst(parcels, func(p *parcel) skill.Summary { return p.summary }) {
		err := each(ctx, m, "Tagging", pushWorkers, wave, func(ctx context.Context, p *parcel) error {
			return p.tag(ctx, client)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parcel) push(ctx context.Context, client *registry.Client) error {
	remote, err := client.Repository(p.repository)
	if err != nil {
		return err
	}
	var signatures, later []registry.Attachment
	for _, signature := range p.signatures {
		if p.uploaded || signature.Kind == signing.KindApproval {
			later = append(later, signature.Attachment())
		} else {
			signatures = append(signatures, signature.Attachment())
		}
	}
	if !p.uploaded {
		if err := remote.Push(ctx, p.artifact, p.config, p.archive, signatures...); err != nil {
			return err
		}
	}
	for _, bundle := range later {
		if err := remote.Attach(ctx, p.artifact.Descriptor, bundle); err != nil {
			return err
		}
	}
	return nil
}

// tag looks at the version once more, since evals may have run for minutes and
// most registries let a tag be overwritten.
func (p *parcel) tag(ctx context.Context, client *registry.Client) error {
	remote, err := client.Repository(p.repository)
	if err != nil {
		return err
	}
	switch manifest, err := remote.Manifest(ctx, p.summary.Version); {
	case errors.Is(err, registry.ErrNotFound):
		return remote.Tag(ctx, p.artifact, p.summary.Version)
	case err != nil:
		return err
	case !bytes.Equal(manifest, p.artifact.Manifest):
		return fault.Refuse("%s@%s was published by someone else in the meantime", p.repository, p.summary.Version).
			Hint("run the command again to compare the two")
	}
	return nil
}

// dependenciesFirst groups skills into waves, each of which needs only those
// before it. Skills that need each other share a wave.
func dependenciesFirst[T any](items []T, summary func(T) skill.Summary) [][]T {
	waiting := slices.Clone(items)
	slices.SortStableFunc(waiting, func(a, b T) int { return strings.Compare(summary(a).Name, summary(b).Name) })
	var waves [][]T
	for len(waiting) > 0 {
		pending := map[string]bool{}
		for _, item := range waiting {
			pending[summary(item).Name] = true
		}
		var ready, blocked []T
		for _, item := range waiting {
			waits := func(dependency vet.Dependency) bool { return pending[dependency.Name] }
			if slices.ContainsFunc(vet.Locate("", summary(item).Dependencies, false), waits) {
				blocked = append(blocked, item)
			} else {
				ready = append(ready, item)
			}
		}
		if len(ready) == 0 {
			ready, blocked = blocked, nil
		}
		waves, waiting = append(waves, ready), blocked
	}
	return waves
}

// parseNamespace reads the HOST/NAMESPACE that releases are sent to.
func parseNamespace(typed string) (string, error) {
	namespace := strings.TrimRight(withoutScheme(typed), "/")
	host, _, _ := strings.Cut(namespace, "/")
	if registry.CheckRepository(namespace+"/skill") != nil || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return "", fault.Usage("%q is not HOST/NAMESPACE", typed).Hint("write it in lower case and without the skill's name, such as ghcr.io/acme/skills")
	}
	return namespace, nil
}

// publishingReader reads registries for an author. A policy says what may be
// installed, and does not bind them.
func (m *Manager) publishingReader() (*release.Reader, error) {
	reader, err := m.releases("")
	if err != nil {
		return nil, err
	}
	if m.Offline {
		return nil, fault.Usage("a registry cannot be written to offline")
	}
	reader.Policy = &policy.Policy{}
	return reader, nil
}
