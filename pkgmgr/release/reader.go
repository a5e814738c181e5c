// Package release reads published releases, through the cache, and establishes
// who stands behind them.
//
// Each step costs as little as it can, so that a resolver can stop early:
//
//	Versions   the tags of a repository                   1 request
//	Describe   a [Release]: manifest and config           1
//	Vet        a [Vetted]: its signer, and any yank       2, or 3 without a Referrers API
//	Archive    the .skill file, in the cache              1
//	Admit      do the files agree, and does policy allow?  0
//
// Nothing may be installed before Admit has passed it. For a release that a
// lock pins, [Reader.Restore] stands in for the first three steps.
//
// What has a digest is cached for good, apart for each repository. What can
// change (tags, and the list of signatures) is always asked for again, and the
// last answer is kept only for working offline.
package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/memo"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// What a Reader returns is defined in package vet, whose rules the registry
// server applies too.
type (
	// Release is what a manifest and its config say.
	Release = vet.Release
	// Vetted is a release whose signatures have been checked.
	Vetted = vet.Vetted
	// Pin is what a lock says of a release.
	Pin = vet.Pin
)

// A Reader serves one operation. It asks each question once and remembers the
// answer, so it does not see what is published later. Set every field before
// the first call; after that it is safe for concurrent use.
type Reader struct {
	Registry *registry.Client
	Cache    *cache.Cache
	Offline  bool

	// Policy is asked before a repository is read, even from the cache.
	Policy *policy.Policy
	vet.Judge

	versions memo.Map[[]*semver.Version]
	releases memo.Map[*Release]
	evidence memo.Map[*vet.Evidence]
	restored sync.Map // the []vet.Signature that Restore verified, by evidenceKey
}

// Versions returns a repository's versions, newest first, yanked ones included.
// The caller must not change the list.
func (r *Reader) Versions(ctx context.Context, repository string) ([]*semver.Version, error) {
	return r.versions.Get(repository, func() ([]*semver.Version, error) {
		remote, err := r.open(repository)
		if err != nil {
			return nil, err
		}
		if r.Offline {
			return recall[[]*semver.Version](r.Cache, versionsKind, repository, "the list of versions of "+repository)
		}
		versions, err := remote.Versions(ctx)
		if err != nil {
			return nil, err
		}
		return versions, remember(r.Cache, versionsKind, repository, versions)
	})
}

// Describe reads the release that a version, another tag or a digest names. It
// refuses one that calls itself by another name or version.
func (r *Reader) Describe(ctx context.Context, repository, tagOrDigest string) (*Release, error) {
	reference := registry.Reference(repository, tagOrDigest)
	return r.releases.Get(reference, func() (*Release, error) {
		remote, err := r.open(repository)
		if err != nil {
			return nil, err
		}
		manifest, err := r.manifest(ctx, remote, tagOrDigest)
		if err != nil {
			return nil, err
		}
		artifact, err := registry.ReadArtifact(manifest, func(child digest.Digest) ([]byte, error) {
			return r.manifest(ctx, remote, child.String())
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", reference, err)
		}
		var config []byte
		if !artifact.Foreign() {
			if config, err = r.Config(ctx, repository, artifact); err != nil {
				return nil, err
			}
		}
		return vet.NewRelease(repository, tagOrDigest, artifact, config)
	})
}

func (r *Reader) manifest(ctx context.Context, remote *registry.Repository, tagOrDigest string) ([]byte, error) {
	fetch := func() ([]byte, error) { return remote.Manifest(ctx, tagOrDigest) }
	if registry.IsDigest(tagOrDigest) {
		return r.document("the manifest", remote.Name(), tagOrDigest, fetch)
	}
	reference := registry.Reference(remote.Name(), tagOrDigest)
	if r.Offline {
		last, err := recall[string](r.Cache, tagsKind, reference, reference)
		if err != nil {
			return nil, err
		}
		return r.document("the manifest", remote.Name(), last, fetch)
	}
	manifest, err := fetch()
	if err != nil {
		return nil, err
	}
	return manifest, errors.Join(r.keep(remote.Name(), manifest), remember(r.Cache, tagsKind, reference, digest.FromBytes(manifest)))
}

// Config returns the bytes of a release's config blob.
func (r *Reader) Config(ctx context.Context, repository string, artifact *registry.Artifact) ([]byte, error) {
	if config, ok := registry.Inline(artifact.Config); ok {
		return config, nil
	}
	return r.blob(ctx, "the config", repository, artifact.Config.Digest.String(), registry.MaxConfigSize)
}

// Archive returns the path, in the cache, of a release's archive: a zip or, if
// another tool made it, a tar.gz. Its digest has just been checked.
func (r *Reader) Archive(ctx context.Context, release *Release) (string, error) {
	remote, err := r.open(release.Repository)
	if err != nil {
		return "", err
	}
	layer := release.Artifact.Layer
	if layer.Size > skill.MaxArchiveBytes {
		return "", fmt.Errorf("%s: its archive is larger than the limit of %d MiB", release, skill.MaxArchiveBytes>>20)
	}
	return r.Cache.Blob(release.Repository, release.Archive, skill.MaxArchiveBytes, func() (io.ReadCloser, error) {
		if r.Offline {
			return nil, notCached("the archive of " + release.String())
		}
		return remote.OpenBlob(ctx, layer.Digest)
	})
}

func (r *Reader) open(repository string) (*registry.Repository, error) {
	if err := r.Policy.CheckSource(repository); err != nil {
		return nil, err
	}
	return r.Registry.Repository(repository)
}
