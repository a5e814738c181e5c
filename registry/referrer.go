package registry

import (
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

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
