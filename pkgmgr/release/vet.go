package release

import (
	"context"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
)

// Vet fetches what is attached to a release, and judges it by [vet.Judge.Vet].
// pinned is the signer that a lock names, if one does.
func (r *Reader) Vet(ctx context.Context, release *Release, pinned signing.Signer) (*Vetted, error) {
	evidence, err := r.Evidence(ctx, release)
	if err != nil {
		return nil, err
	}
	vetted, err := r.Judge.Vet(release, evidence, pinned)
	if err != nil || vetted.Signature == nil {
		return vetted, err
	}
	return vetted, r.keep(release.Repository, vetted.Signature.Data) // for Restore
}

// Evidence fetches and verifies the bundles that are attached to a release.
func (r *Reader) Evidence(ctx context.Context, release *Release) (*vet.Evidence, error) {
	key := registry.Reference(release.Repository, release.Manifest)
	return r.evidence.Get(evidenceKey(release), func() (*vet.Evidence, error) {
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
		restored, _ := r.restored.Load(evidenceKey(release))
		known, _ := restored.([]vet.Signature)
		return r.Weigh(ctx, release, bundles, known...), ctx.Err()
	})
}

// evidenceKey holds the version because another tool's manifest has none, and
// may stand under several.
func evidenceKey(release *Release) string {
	return registry.Reference(release.Repository, release.Manifest) + " " + release.Version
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
