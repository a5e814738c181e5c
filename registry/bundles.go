package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

const (
	// MaxBundles is how many bundles a manifest may have. More is an error,
	// since the one left unread could be a yank.
	MaxBundles = 256

	maxBundlesSize   = 32 << 20 // of one manifest, together
	bundleTypePrefix = "application/vnd.dev.sigstore.bundle"
	attachAttempts   = 8
)

// A Bundle is a Sigstore bundle attached to a manifest.
type Bundle struct {
	Referrer digest.Digest `json:"referrer"` // the manifest that attaches it
	Digest   digest.Digest `json:"digest"`
	// Data is nil if the registry has lost or damaged the bundle, or if it
	// passes [MaxBundleSize].
	Data []byte `json:"data"`
}

// Attach adds a bundle to a manifest as cosign does, and returns once the
// registry lists it.
//
// A registry without the Referrers API leaves clients to keep that list under a
// tag, where two writers at once lose an entry. So Attach reads the list back,
// and writes again if it must.
func (r *Repository) Attach(ctx context.Context, subject ocispec.Descriptor, bundle []byte, predicateType string) error {
	config, layer := ocispec.DescriptorEmptyJSON, describe(BundleMediaType, bundle)
	manifest, err := encodeManifest(ocispec.Manifest{
		ArtifactType: BundleMediaType,
		Config:       config,
		Layers:       []ocispec.Descriptor{layer},
		Subject:      &ocispec.Descriptor{MediaType: subject.MediaType, Digest: subject.Digest, Size: subject.Size},
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": predicateType,
		},
	})
	if err != nil {
		return err
	}
	if err := r.pushBlobs(ctx, upload{config, bytes.NewReader(config.Data)}, upload{layer, bytes.NewReader(bundle)}); err != nil {
		return r.host.explain(r.name, err)
	}
	referrer := content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, manifest)
	for attempt := range attachAttempts {
		listed, err := r.attachOnce(ctx, subject.Digest, referrer, manifest)
		if listed || err != nil {
			return err
		}
		if err := web.Sleep(ctx, rand.N(25*time.Millisecond<<attempt)); err != nil {
			return err
		}
	}
	return fault.New("%s: the registry took the signature but does not list it", r.name).Hint("try again")
}

func (r *Repository) attachOnce(ctx context.Context, subject digest.Digest, referrer ocispec.Descriptor, manifest []byte) (listed bool, err error) {
	start := time.Now()
	if err := r.remote.Manifests().Push(ctx, referrer, bytes.NewReader(manifest)); err != nil {
		return false, r.host.explain(r.name, err)
	}
	// The push has settled whether there is a Referrers API, and only agreeing
	// with it succeeds. If there is none, a rival who read the list before our
	// write needs about as long as we did to overwrite it.
	if r.remote.SetReferrersCapability(false) == nil {
		if err := web.Sleep(ctx, min(time.Since(start), time.Second)); err != nil {
			return false, err
		}
	}
	referrers, err := r.referrers(ctx, subject)
	return slices.Contains(referrers, referrer.Digest), err
}

// Bundles returns the bundles attached to a manifest, ordered by digest. Other
// referrers are passed over, but a failure to ask is an error: it must not look
// like the absence of a signature or a yank.
//
// Bundles in known, an earlier answer, are not downloaded again.
func (r *Repository) Bundles(ctx context.Context, subject digest.Digest, known []Bundle) ([]Bundle, error) {
	referrers, err := r.referrers(ctx, subject)
	if err != nil {
		return nil, err
	}
	bundles := make([]Bundle, len(referrers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	var size atomic.Int64
	for i, referrer := range referrers {
		if at := slices.IndexFunc(known, func(old Bundle) bool { return old.Referrer == referrer && old.Data != nil }); at >= 0 {
			bundles[i] = known[at]
			continue
		}
		group.Go(func() (err error) {
			bundles[i], err = r.bundle(ctx, referrer)
			if size.Add(int64(len(bundles[i].Data))) > maxBundlesSize {
				return fmt.Errorf("the signatures of %s pass the limit of %d MiB", Reference(r.name, subject.String()), maxBundlesSize>>20)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	bundles = slices.DeleteFunc(bundles, func(bundle Bundle) bool { return bundle.Referrer == "" })
	slices.SortStableFunc(bundles, func(a, b Bundle) int { return cmp.Compare(a.Digest, b.Digest) })
	return bundles, nil
}

// referrers lists the manifests that may attach a bundle to subject.
func (r *Repository) referrers(ctx context.Context, subject digest.Digest) ([]digest.Digest, error) {
	var found []digest.Digest
	err := r.remote.Referrers(ctx, ocispec.Descriptor{Digest: subject}, "", func(page []ocispec.Descriptor) error {
		for _, entry := range page {
			if mayBeBundle(entry) && CheckDigest(entry.Digest) == nil && !slices.Contains(found, entry.Digest) {
				found = append(found, entry.Digest)
			}
			if len(found) > MaxBundles {
				return fmt.Errorf("there are more than %d", MaxBundles)
			}
		}
		return nil
	})
	return found, r.host.explain("the signatures of "+Reference(r.name, subject.String()), err)
}

// bundle reads a referrer. It returns the zero Bundle if that attaches none.
func (r *Repository) bundle(ctx context.Context, referrer digest.Digest) (Bundle, error) {
	data, err := r.Manifest(ctx, referrer.String())
	switch {
	case errors.Is(err, ErrNotFound), errors.Is(err, errTooLarge):
		return Bundle{}, nil // A list kept under a tag outlives deleted entries.
	case errors.Is(err, ErrCorrupt):
		return Bundle{Referrer: referrer}, nil
	case err != nil:
		return Bundle{}, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(data, &manifest) != nil || !holdsBundle(manifest) {
		return Bundle{}, nil
	}
	bundle := Bundle{Referrer: referrer, Digest: manifest.Layers[0].Digest}
	data, err = r.Blob(ctx, manifest.Layers[0], MaxBundleSize)
	switch {
	case err == nil:
		bundle.Data = data
	case !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrCorrupt) && !errors.Is(err, errTooLarge):
		return Bundle{}, err
	}
	return bundle, nil
}
