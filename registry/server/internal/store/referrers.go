package store

import (
	"context"
	"path"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

func referrersFolder(repository string, subject digest.Digest) string {
	return path.Join("repositories", repository, "_referrers", subject.Encoded())
}

// AddReferrer lists a stored manifest under its subject. Each referrer has a
// file of its own, so there is no shared list from which a write could be lost.
func (s *Store) AddReferrer(ctx context.Context, repository string, referrer *Manifest) error {
	name := path.Join(referrersFolder(repository, referrer.Subject.Digest), referrer.Digest.Encoded())
	return s.Put(ctx, name, referrer.Descriptor())
}

// Referrers returns the manifests that have a subject, in the order of their digests.
func (s *Store) Referrers(ctx context.Context, repository string, subject digest.Digest) ([]ocispec.Descriptor, error) {
	return Remember(ctx, s, repository, "referrers "+string(subject), func(ctx context.Context) ([]ocispec.Descriptor, int, error) {
		folder := referrersFolder(repository, subject)
		names, err := s.List(ctx, folder)
		if err != nil {
			return nil, 0, err
		}
		byName, err := readEach(ctx, names, func(ctx context.Context, name string) (referrer ocispec.Descriptor, err error) {
			_, err = s.Get(ctx, path.Join(folder, name), &referrer)
			return referrer, err
		})
		referrers, size := []ocispec.Descriptor{}, 0
		for _, name := range names {
			if referrer, ok := byName[name]; ok {
				referrers = append(referrers, referrer)
				size += int(referrer.Size) // the annotations are most of it, and are within the manifest
			}
		}
		return referrers, size, err
	})
}

// withReferrers returns a manifest and all that is attached to it, directly or
// not, each referrer before its subject. Digests cannot form a cycle.
func (s *Store) withReferrers(ctx context.Context, repository string, id digest.Digest) ([]digest.Digest, error) {
	referrers, err := s.Referrers(ctx, repository, id)
	if err != nil {
		return nil, err
	}
	var family []digest.Digest
	for _, referrer := range referrers {
		more, err := s.withReferrers(ctx, repository, referrer.Digest)
		if err != nil {
			return nil, err
		}
		family = append(family, more...)
	}
	return append(family, id), nil
}
