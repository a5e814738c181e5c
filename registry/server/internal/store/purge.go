package store

import (
	"context"
	"errors"
	"path"

	"github.com/distribution/distribution/v3/registry/storage"
	"github.com/opencontainers/go-digest"
)

// A version's tombstone is named by its key, since a pre-release may end in
// ".tmp" or differ from another by case alone.
func tombstone(repository, version string) string {
	return path.Join("repositories", repository, "_purged", Key(version))
}

// Purged returns the manifest that a version had, or ErrNotFound if the version
// was never purged.
func (s *Store) Purged(ctx context.Context, repository, version string) (digest.Digest, error) {
	var id digest.Digest
	_, err := s.Get(ctx, tombstone(repository, version), &id)
	return id, err
}

// Purge takes a version out of a repository, with its other tags, its archive
// and all that is attached to it. The bytes stay in storage, out of any client's
// reach, until Collect. It belongs inside Turn.Change.
//
// Every step can be repeated, so a purge that a crash cut short is completed by
// purging again.
func (s *Store) Purge(ctx context.Context, name, version string, id digest.Digest) error {
	repository, err := s.repository(ctx, name)
	if err != nil {
		return err
	}
	// The tombstone comes first: the version must never be free to publish again.
	if err := s.Put(ctx, tombstone(name, version), id); err != nil {
		return err
	}
	tags, err := s.Tags(ctx, name)
	if err != nil {
		return err
	}
	var others []digest.Digest
	for tag, target := range tags {
		if target != id {
			others = append(others, target)
		} else if err := repository.Tags(ctx).Untag(ctx, tag); ignoreNotFound(err) != nil {
			return err
		}
	}
	needed, err := s.reachable(ctx, name, others)
	if err != nil {
		return err
	}
	family, err := s.withReferrers(ctx, name, id)
	if err != nil {
		return err
	}
	vacuum := storage.NewVacuum(ctx, s.driver)
	for _, member := range family {
		manifest, err := s.Manifest(ctx, name, member)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		for _, blob := range manifest.Blobs() {
			if needed[blob.Digest] {
				continue
			}
			if err := vacuum.RemoveLayer(name, blob.Digest); ignoreNotFound(err) != nil {
				return err
			}
		}
		if err := s.removeManifest(ctx, name, member); err != nil {
			return err
		}
	}
	return nil
}

// removeManifest unlinks a manifest and forgets the list of its referrers.
func (s *Store) removeManifest(ctx context.Context, repository string, id digest.Digest) error {
	if err := s.Delete(ctx, referrersFolder(repository, id)); err != nil {
		return err
	}
	return ignoreNotFound(storage.NewVacuum(ctx, s.driver).RemoveManifest(repository, id, nil))
}

// reachable returns the given manifests, their referrers, and the blobs of them all.
func (s *Store) reachable(ctx context.Context, repository string, roots []digest.Digest) (map[digest.Digest]bool, error) {
	reached := map[digest.Digest]bool{}
	for _, root := range roots {
		family, err := s.withReferrers(ctx, repository, root)
		if err != nil {
			return nil, err
		}
		for _, member := range family {
			manifest, err := s.Manifest(ctx, repository, member)
			if err != nil {
				return nil, err
			}
			reached[member] = true
			for _, blob := range manifest.Blobs() {
				reached[blob.Digest] = true
			}
		}
	}
	return reached, nil
}
