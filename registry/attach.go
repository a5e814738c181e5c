package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

const listAttempts = 8

// An Attachment is a Sigstore bundle on its way to a registry.
type Attachment struct {
	Data          []byte
	PredicateType string
}

// Attach adds a bundle to a manifest as cosign does, and returns once the
// registry lists it.
//
// A registry without the Referrers API leaves clients to keep that list under
// one tag, where a writer can overwrite what another has just added. No waiting
// rules that out. So Attach also leaves a receipt, a tag that only this bundle
// has, and ends by checking that the list holds every receipt's bundle. Whoever
// writes the list last thus puts back what they overwrote.
func (r *Repository) Attach(ctx context.Context, subject ocispec.Descriptor, bundle Attachment) error {
	if err := r.pushBlobs(ctx, nil, []Attachment{bundle}); err != nil {
		return err
	}
	entry, manifest, err := r.pushReferrer(ctx, subject, bundle)
	if err != nil {
		return err
	}
	leavesReceipt := r.listsUnderTag()
	if leavesReceipt {
		receipt := receiptPrefix(subject.Digest) + entry.Digest.Encoded()
		if err := r.putManifest(ctx, entry, manifest, receipt); err != nil {
			return err
		}
	}
	return r.ensureListed(ctx, subject.Digest, []ocispec.Descriptor{entry}, leavesReceipt)
}

// pushReferrer pushes the manifest that attaches bundle to subject, and returns
// it with its entry in subject's list.
func (r *Repository) pushReferrer(ctx context.Context, subject ocispec.Descriptor, bundle Attachment) (ocispec.Descriptor, []byte, error) {
	referrer := ocispec.Manifest{
		ArtifactType: BundleMediaType,
		Config:       ocispec.DescriptorEmptyJSON,
		Layers:       []ocispec.Descriptor{describe(BundleMediaType, bundle.Data)},
		Subject:      &ocispec.Descriptor{MediaType: subject.MediaType, Digest: subject.Digest, Size: subject.Size},
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": bundle.PredicateType,
		},
	}
	manifest, err := encodeManifest(referrer)
	if err != nil {
		return ocispec.Descriptor{}, nil, err
	}
	entry := listEntry(referrer, manifest)
	return entry, manifest, r.putManifest(ctx, entry, manifest, entry.Digest.String())
}

func listEntry(referrer ocispec.Manifest, manifest []byte) ocispec.Descriptor {
	entry := content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, manifest)
	entry.ArtifactType, entry.Annotations = referrer.ArtifactType, referrer.Annotations
	return entry
}

// listsUnderTag reports whether the registry lacks the Referrers API. Pushing a
// referrer has settled that, and oras tells only by refusing to be contradicted.
func (r *Repository) listsUnderTag() bool { return r.remote.SetReferrersCapability(false) == nil }

// ensureListed returns once subject's list has been seen to hold our entries
// and, if asked, those of all receipts.
func (r *Repository) ensureListed(ctx context.Context, subject digest.Digest, ours []ocispec.Descriptor, withReceipts bool) error {
	for attempt := range listAttempts {
		listed, err := r.referrers(ctx, subject)
		if err != nil {
			return err
		}
		whole := slices.Clone(listed)
		for _, entry := range ours {
			if !holds(whole, entry.Digest) {
				whole = append(whole, entry)
			}
		}
		if withReceipts {
			if whole, err = r.addReceipted(ctx, subject, whole); err != nil {
				return err
			}
		}
		if len(whole) == len(listed) {
			return nil
		}
		if r.listsUnderTag() {
			err = r.writeList(ctx, subject, whole)
		}
		if err := cmp.Or(err, web.Sleep(ctx, rand.N(25*time.Millisecond<<attempt))); err != nil {
			return err
		}
	}
	return fault.New("%s: the registry took the signature but does not list it", r.name).Hint("run the command again")
}

func holds(list []ocispec.Descriptor, referrer digest.Digest) bool {
	return slices.ContainsFunc(list, func(entry ocispec.Descriptor) bool { return entry.Digest == referrer })
}

// receiptPrefix starts the tag of each of subject's receipts, which ends in its
// referrer's digest. A tag has no room for two whole digests.
func receiptPrefix(subject digest.Digest) string {
	return "referrer-" + subject.Encoded()[:32] + "-"
}

// addReceipted appends the referrers that have a receipt and are not in list.
func (r *Repository) addReceipted(ctx context.Context, subject digest.Digest, list []ocispec.Descriptor) ([]ocispec.Descriptor, error) {
	tags, err := r.tags(ctx)
	if err != nil {
		return nil, err
	}
	for _, tag := range tags {
		encoded, isReceipt := strings.CutPrefix(tag, receiptPrefix(subject))
		named := digest.NewDigestFromEncoded(digest.SHA256, encoded)
		if !isReceipt || CheckDigest(named) != nil || holds(list, named) || len(list) >= MaxBundles {
			continue
		}
		manifest, err := r.Manifest(ctx, named.String())
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		var referrer ocispec.Manifest
		if json.Unmarshal(manifest, &referrer) == nil && referrer.Subject != nil && referrer.Subject.Digest == subject {
			list = append(list, listEntry(referrer, manifest))
		}
	}
	return list, nil
}

// writeList replaces the list that is kept under a tag, in one request.
func (r *Repository) writeList(ctx context.Context, subject digest.Digest, list []ocispec.Descriptor) error {
	index, err := json.Marshal(ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex, Manifests: list})
	if err != nil {
		return err
	}
	return r.putManifest(ctx, content.NewDescriptorFromBytes(ocispec.MediaTypeImageIndex, index), index, "sha256-"+subject.Encoded())
}
