package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
)

const (
	// MaxBundles is how many bundles a manifest may have. More is an error,
	// since the one left unread could be a yank.
	MaxBundles = 256

	maxReferrers     = 4096     // of one manifest, of any kind
	maxBundlesSize   = 32 << 20 // of one manifest, together
	bundleTypePrefix = "application/vnd.dev.sigstore.bundle"
)

// A Bundle is a Sigstore bundle attached to a manifest.
type Bundle struct {
	Referrer digest.Digest `json:"referrer"` // the manifest that attaches it
	Digest   digest.Digest `json:"digest"`
	// Data is nil if the registry has lost or damaged the bundle, or if it
	// passes [MaxBundleSize].
	Data []byte `json:"data"`
}

// Bundles returns the bundles attached to a manifest, ordered by digest. Other
// referrers are passed over, but a failure to ask is an error: it must not look
// like the absence of a signature or a yank.
//
// Bundles in known, an earlier answer, are not downloaded again.
func (r *Repository) Bundles(ctx context.Context, subject digest.Digest, known []Bundle) ([]Bundle, error) {
	listed, err := r.referrers(ctx, subject)
	if err != nil {
		return nil, err
	}
	var referrers []digest.Digest
	for _, entry := range listed {
		if mayBeBundle(entry) && CheckDigest(entry.Digest) == nil && !slices.Contains(referrers, entry.Digest) {
			referrers = append(referrers, entry.Digest)
		}
		if len(referrers) > MaxBundles {
			return nil, fmt.Errorf("%s has more than the limit of %d signatures", Reference(r.name, subject.String()), MaxBundles)
		}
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

// referrers lists the manifests that refer to subject, bundles or not.
func (r *Repository) referrers(ctx context.Context, subject digest.Digest) ([]ocispec.Descriptor, error) {
	var listed []ocispec.Descriptor
	err := r.remote.Referrers(ctx, ocispec.Descriptor{Digest: subject}, "", func(page []ocispec.Descriptor) error {
		if listed = append(listed, page...); len(listed) > maxReferrers {
			return errTooLong
		}
		return nil
	})
	return listed, r.host.explain("the signatures of "+Reference(r.name, subject.String()), err)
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

// BundleOf returns the layer in which a referrer attaches a Sigstore bundle, if
// it is one that [Repository.Bundles] would return. entry is how it is listed.
func BundleOf(entry ocispec.Descriptor, manifest ocispec.Manifest) (ocispec.Descriptor, bool) {
	if !mayBeBundle(entry) || !holdsBundle(manifest) {
		return ocispec.Descriptor{}, false
	}
	return manifest.Layers[0], true
}

// mayBeBundle is lenient because cosign lists its bundle under the type of the empty config.
func mayBeBundle(entry ocispec.Descriptor) bool {
	return strings.HasPrefix(entry.ArtifactType, bundleTypePrefix) || entry.ArtifactType == ocispec.MediaTypeEmptyJSON || entry.ArtifactType == ""
}

func holdsBundle(manifest ocispec.Manifest) bool {
	return len(manifest.Layers) == 1 && strings.HasPrefix(manifest.Layers[0].MediaType, bundleTypePrefix) && CheckDigest(manifest.Layers[0].Digest) == nil
}
