package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/distribution/distribution/v3"
	"github.com/distribution/distribution/v3/registry/storage"
	"github.com/opencontainers/go-digest"
)

// Garbage is what Collect found.
type Garbage struct {
	Manifests int   `json:"manifests"`
	Blobs     int   `json:"blobs"`
	Bytes     int64 `json:"bytes"`
}

// Collect deletes all that no tag leads to: purged releases, pushes that were
// refused or abandoned, and unfinished uploads. Nothing may write meanwhile,
// because a push in progress looks just like an abandoned one. names must be
// all that Repositories returns.
//
// Distribution's collector would take every signature for an untagged manifest,
// so the manifests are chosen here, and it is left the blobs.
func (s *Store) Collect(ctx context.Context, names []string, dryRun bool) (Garbage, error) {
	// Distribution's collectors take a registry that was never written to for a broken one.
	if _, err := s.driver.Stat(ctx, repositoriesRoot); err != nil {
		return Garbage{}, ignoreNotFound(err)
	}
	var garbage Garbage
	var err error
	needed := map[digest.Digest]bool{}
	unneeded := map[string][]digest.Digest{}
	// Nothing is deleted until everything has been read without an error.
	for _, name := range names {
		if unneeded[name], err = s.mark(ctx, name, needed); err != nil {
			return Garbage{}, fmt.Errorf("%s: %w", name, err)
		}
		garbage.Manifests += len(unneeded[name])
	}
	err = s.namespace.Blobs().Enumerate(ctx, func(id digest.Digest) error {
		if needed[id] {
			return nil
		}
		blob, err := s.namespace.BlobStatter().Stat(ctx, id)
		garbage.Blobs++
		garbage.Bytes += blob.Size
		return err
	})
	if ignoreNotFound(err) != nil || dryRun {
		return garbage, ignoreNotFound(err)
	}

	for name, manifests := range unneeded {
		for _, id := range manifests {
			if err := s.removeManifest(ctx, name, id); err != nil {
				return garbage, err
			}
		}
	}
	if garbage.Blobs+garbage.Manifests > 0 {
		if err := storage.MarkAndSweep(ctx, s.driver, s.namespace, storage.GCOpts{Quiet: true}); err != nil {
			return garbage, err
		}
	}
	_, failures := storage.PurgeUploads(ctx, s.driver, time.Now(), true)
	return garbage, errors.Join(append(failures, s.AnnounceAll(ctx))...)
}

// mark adds to needed all that a repository's tags lead to, and returns its other manifests.
func (s *Store) mark(ctx context.Context, name string, needed map[digest.Digest]bool) (unneeded []digest.Digest, err error) {
	tags, err := s.Tags(ctx, name)
	if err != nil {
		return nil, err
	}
	reached, err := s.reachable(ctx, name, slices.Collect(maps.Values(tags)))
	if err != nil {
		return nil, err
	}
	maps.Copy(needed, reached)

	repository, err := s.repository(ctx, name)
	if err != nil {
		return nil, err
	}
	manifests, err := repository.Manifests(ctx)
	if err != nil {
		return nil, err
	}
	err = manifests.(distribution.ManifestEnumerator).Enumerate(ctx, func(id digest.Digest) error {
		if !reached[id] {
			unneeded = append(unneeded, id)
		}
		return nil
	})
	return unneeded, ignoreNotFound(err)
}
