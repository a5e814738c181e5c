// Package vet holds the rules for believing a release. It does no I/O, so the
// installer and the registry server apply the very same ones.
//
// Anyone who can push to a repository can attach a sound signature to a release
// there, so a sound signature proves little by itself. In order:
//
//   - [NewRelease] refuses a config of another name or version than was asked for.
//   - [Judge.Weigh] keeps the bundles that are sound and are about this release.
//   - [Judge.Vet] chooses the one signer who stands for it, and says whether a
//     yank counts.
//   - [Vetted.Agree] refuses an archive that the config or the signature belies.
//   - [Vetted.Facts] is what a policy then judges.
package vet

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// Declaration returns how [registry.AnnotationSigner] names a signer: by the
// key's fingerprint, or as "ISSUER IDENTITY".
func Declaration(signer signing.Signer) string {
	return cmp.Or(signer.Key, signer.Issuer+" "+signer.Identity)
}

// A Release is what a manifest and its config say. None of it is verified yet.
type Release struct {
	Repository string // HOST/NAMESPACE/NAME
	// Version is "" for another tool's artifact whose tag is not a version.
	Version string
	// Subjects are the digests of the manifest and of the archive.
	signing.Subjects
	// Summary is nil for another tool's artifact, which only its archive describes.
	Summary *skill.Summary
	// Artifact is nil for what does not come from a registry.
	Artifact *registry.Artifact
}

// NewRelease reads the artifact that a version, another tag or a digest named.
// The config of another tool's artifact is not looked at.
func NewRelease(repository, tagOrDigest string, artifact *registry.Artifact, config []byte) (*Release, error) {
	release := &Release{
		Repository: repository,
		Subjects:   signing.Subjects{Manifest: artifact.Digest.String(), Archive: artifact.Layer.Digest.String()},
		Artifact:   artifact,
	}
	if _, err := semver.StrictNewVersion(tagOrDigest); err == nil {
		release.Version = tagOrDigest
	}
	if artifact.Foreign() {
		return release, nil
	}
	_, name := registry.Split(repository)
	summary, err := skill.ParseSummary(config, name, release.Version)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", registry.Reference(repository, tagOrDigest), err)
	}
	release.Summary, release.Version = &summary, summary.Version
	return release, nil
}

// String names the release as a user would ask for it.
func (r *Release) String() string {
	if r.Artifact == nil {
		return r.Repository
	}
	return r.Repository + "@" + cmp.Or(r.Version, r.Manifest)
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

// Publisher returns the signer that the manifest names, or nobody.
func (r *Release) Publisher() signing.Signer {
	if r.Artifact == nil {
		return signing.Signer{}
	}
	declared := r.Artifact.Annotations[registry.AnnotationSigner]
	if issuer, identity, keyless := strings.Cut(declared, " "); keyless {
		return signing.Signer{Issuer: issuer, Identity: identity}
	}
	return signing.Signer{Key: declared}
}
