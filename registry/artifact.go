package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

// The media types of a release and of its signatures.
const (
	ArtifactType    = "application/vnd.skillpm.skill.v1"
	ConfigMediaType = "application/vnd.skillpm.skill.config.v1+json"
	LayerMediaType  = "application/vnd.skillpm.skill.content.v1+zip"
	BundleMediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"
)

// AnnotationSigner is the manifest annotation in which a publisher says who
// will sign it. Anyone who can push can attach a signature, but only the one
// who sets the tag chooses the manifest, so this tells the two apart.
const AnnotationSigner = "dev.skillpm.signer"

// Limits on the small things that are read whole.
const (
	MaxManifestSize = 4 << 20
	MaxConfigSize   = 1 << 20
	MaxBundleSize   = 4 << 20
)

// maxInline is the largest blob that is also embedded in its manifest, where
// reading it costs no request.
const maxInline = 32 << 10

// An Artifact is a skill's manifest, read.
type Artifact struct {
	// Descriptor is of the manifest that a tag names and signatures refer to.
	// For a skill behind an index, that is the index.
	ocispec.Descriptor
	Manifest []byte // the bytes that Descriptor describes

	Config      ocispec.Descriptor
	Layer       ocispec.Descriptor // the archive
	Annotations map[string]string
}

// Foreign reports whether another tool made the artifact. Its layer is then a
// tar.gz, and its config is in no format of skillpm's.
func (a *Artifact) Foreign() bool { return a.Layer.MediaType != LayerMediaType }

// A Release is what [NewArtifact] describes.
type Release struct {
	Name, Version string
	Config        []byte
	ArchiveDigest digest.Digest
	ArchiveSize   int64

	// These are optional, and become annotations.
	Description, Source, Revision, Signer string
}

// NewArtifact returns the manifest of a release. It holds no time, so the same
// release always has the same digest.
func NewArtifact(release Release) (*Artifact, error) {
	annotations := map[string]string{
		ocispec.AnnotationTitle:       release.Name,
		ocispec.AnnotationVersion:     release.Version,
		ocispec.AnnotationDescription: release.Description,
		ocispec.AnnotationSource:      release.Source,
		ocispec.AnnotationRevision:    release.Revision,
		AnnotationSigner:              release.Signer,
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	manifest, err := encodeManifest(ocispec.Manifest{
		ArtifactType: ArtifactType,
		Config:       describe(ConfigMediaType, release.Config),
		Layers: []ocispec.Descriptor{{
			MediaType:   LayerMediaType,
			Digest:      release.ArchiveDigest,
			Size:        release.ArchiveSize,
			Annotations: map[string]string{ocispec.AnnotationTitle: release.Name + "-" + release.Version + ".skill"},
		}},
		Annotations: annotations,
	})
	if err != nil {
		return nil, err
	}
	return ReadArtifact(manifest, nil)
}

func encodeManifest(manifest ocispec.Manifest) ([]byte, error) {
	manifest.Versioned = specs.Versioned{SchemaVersion: 2}
	manifest.MediaType = ocispec.MediaTypeImageManifest
	return json.Marshal(manifest)
}

func describe(mediaType string, blob []byte) ocispec.Descriptor {
	descriptor := content.NewDescriptorFromBytes(mediaType, blob)
	if len(blob) <= maxInline {
		descriptor.Data = blob
	}
	return descriptor
}

// Inline returns the blob embedded in a descriptor, if it is there and is the
// one that the descriptor names.
func Inline(blob ocispec.Descriptor) ([]byte, bool) {
	return blob.Data, len(blob.Data) > 0 && digest.FromBytes(blob.Data) == blob.Digest
}

// ReadArtifact parses a manifest and chooses the layer that holds the skill.
// If the manifest is an index, fetch is called for the one that it points to;
// a nil fetch refuses indexes. Anything but a skill is [ErrNotSkill].
func ReadArtifact(manifest []byte, fetch func(digest.Digest) ([]byte, error)) (*Artifact, error) {
	var document struct {
		ocispec.Manifest
		Manifests []ocispec.Descriptor `json:"manifests"`
	}
	if err := json.Unmarshal(manifest, &document); err != nil {
		return nil, fmt.Errorf("%w: its manifest is not valid: %w", ErrNotSkill, err)
	}
	if len(document.Manifests) > 0 {
		return readIndex(manifest, document.MediaType, document.Manifests, fetch)
	}
	layer, err := chooseLayer(document.Manifest)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(CheckDigest(layer.Digest), CheckDigest(document.Config.Digest)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSkill, err)
	}
	return &Artifact{
		Descriptor:  content.NewDescriptorFromBytes(cmp.Or(document.MediaType, ocispec.MediaTypeImageManifest), manifest),
		Manifest:    manifest,
		Config:      document.Config,
		Layer:       layer,
		Annotations: document.Annotations,
	}, nil
}

// readIndex takes the first manifest, on every system alike: a skill has no
// platform, and a lock must give everyone the same bytes.
func readIndex(index []byte, mediaType string, entries []ocispec.Descriptor, fetch func(digest.Digest) ([]byte, error)) (*Artifact, error) {
	if fetch == nil || CheckDigest(entries[0].Digest) != nil {
		return nil, fmt.Errorf("%w: it is an index that cannot be followed", ErrNotSkill)
	}
	manifest, err := fetch(entries[0].Digest)
	if err != nil {
		return nil, err
	}
	artifact, err := ReadArtifact(manifest, nil)
	if err != nil {
		return nil, err
	}
	if !artifact.Foreign() {
		// A release's signature is on its own manifest, which an index would hide.
		return nil, fmt.Errorf("%w: it is an index around the release %s", ErrNotSkill, artifact.Digest)
	}
	artifact.Descriptor = content.NewDescriptorFromBytes(cmp.Or(mediaType, ocispec.MediaTypeImageIndex), index)
	artifact.Manifest = index
	return artifact, nil
}

// chooseLayer goes by the layer, because other tools disagree on artifact types.
func chooseLayer(manifest ocispec.Manifest) (ocispec.Descriptor, error) {
	if manifest.ArtifactType == ArtifactType || manifest.Config.MediaType == ConfigMediaType ||
		slices.ContainsFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == LayerMediaType }) {
		if len(manifest.Layers) != 1 || manifest.Layers[0].MediaType != LayerMediaType || manifest.Config.MediaType != ConfigMediaType {
			return ocispec.Descriptor{}, fmt.Errorf("%w: a release has a config of type %s and one layer of type %s", ErrNotSkill, ConfigMediaType, LayerMediaType)
		}
		return manifest.Layers[0], nil
	}
	archives := slices.DeleteFunc(slices.Clone(manifest.Layers), func(layer ocispec.Descriptor) bool {
		return !strings.HasSuffix(layer.MediaType, ".tar+gzip")
	})
	if len(archives) != 1 {
		return ocispec.Descriptor{}, fmt.Errorf("%w: it has %d archive layers, and a skill has one", ErrNotSkill, len(archives))
	}
	return archives[0], nil
}

// CheckDigest returns an error unless the digest is "sha256:" and 64 hex digits.
func CheckDigest(candidate digest.Digest) error {
	if candidate.Validate() != nil || candidate.Algorithm() != digest.SHA256 {
		return fmt.Errorf("%q is not a SHA-256 digest", candidate)
	}
	return nil
}
