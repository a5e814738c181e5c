package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
)

const (
	// MaxRememberedBlob is the largest blob that is served from memory. Nearly
	// every real skill is smaller.
	MaxRememberedBlob = 2 << 20
	// Readers is how many small files are read at once. On S3 each is a request.
	Readers = 32

	repositoriesRoot = "/docker/registry/v2/repositories"
)

// Tags returns a repository's tags. One that does not exist has none.
func (s *Store) Tags(ctx context.Context, name string) (map[string]digest.Digest, error) {
	return Remember(ctx, s, name, "tags", func(ctx context.Context) (map[string]digest.Digest, int, error) {
		repository, err := s.repository(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		service := repository.Tags(ctx)
		names, err := service.All(ctx)
		if ignoreNotFound(err) != nil {
			return nil, 0, err
		}
		// Distribution lists a tag once its folder exists, but the tag's link is
		// written last. A crash between the two must not leave a listed version.
		targets, err := readEach(ctx, names, service.Get)
		if err != nil {
			return nil, 0, err
		}
		tags := make(map[string]digest.Digest, len(targets))
		for tag, target := range targets {
			tags[tag] = target.Digest
		}
		return tags, 150 * len(tags), nil
	})
}

// TaggedAt returns when a tag was written.
func (s *Store) TaggedAt(ctx context.Context, repository, tag string) (time.Time, error) {
	// Distribution has no call for this; the path is from its documented layout.
	info, err := s.driver.Stat(ctx, path.Join(repositoriesRoot, repository, "_manifests/tags", tag, "current/link"))
	if err != nil {
		return time.Time{}, translate(err)
	}
	return info.ModTime().UTC(), nil
}

// Manifest is an OCI image manifest with the bytes that it was read from.
type Manifest struct {
	ocispec.Manifest
	Digest digest.Digest
	Bytes  []byte
}

// ParseManifest reads an OCI image manifest.
func ParseManifest(data []byte) (*Manifest, error) {
	manifest := &Manifest{Digest: digest.FromBytes(data), Bytes: data}
	if err := json.Unmarshal(data, &manifest.Manifest); err != nil {
		return nil, err
	}
	return manifest, nil
}

// Descriptor describes the manifest as the Referrers API does.
func (m *Manifest) Descriptor() ocispec.Descriptor {
	return ocispec.Descriptor{
		MediaType:    ocispec.MediaTypeImageManifest,
		Digest:       m.Digest,
		Size:         int64(len(m.Bytes)),
		ArtifactType: cmp.Or(m.ArtifactType, m.Config.MediaType),
		Annotations:  m.Annotations,
	}
}

// Blobs returns the manifest's config and layers.
func (m *Manifest) Blobs() []ocispec.Descriptor {
	return append([]ocispec.Descriptor{m.Config}, m.Layers...)
}

// Manifest returns a manifest of a repository, tagged or not.
func (s *Store) Manifest(ctx context.Context, name string, id digest.Digest) (*Manifest, error) {
	return Remember(ctx, s, name, "manifest "+string(id), func(ctx context.Context) (*Manifest, int, error) {
		repository, err := s.repository(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		service, err := repository.Manifests(ctx)
		if err != nil {
			return nil, 0, err
		}
		stored, err := service.Get(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		_, data, err := stored.Payload()
		if err != nil {
			return nil, 0, err
		}
		if err := intact(id, data); err != nil {
			return nil, 0, err
		}
		manifest, err := ParseManifest(data)
		return manifest, 3 * len(data), err
	})
}

// Blob opens a blob of a repository. A small one comes from memory, and a large
// one streams from storage.
func (s *Store) Blob(ctx context.Context, name string, id digest.Digest) (content io.ReadSeekCloser, size int64, err error) {
	type blob struct {
		data []byte // nil if it is large
		size int64
	}
	open := func(ctx context.Context) (io.ReadSeekCloser, error) {
		repository, err := s.repository(ctx, name)
		if err != nil {
			return nil, err
		}
		return repository.Blobs(ctx).Open(ctx, id)
	}
	found, err := Remember(ctx, s, name, "blob "+string(id), func(ctx context.Context) (blob, int, error) {
		content, err := open(ctx)
		if err != nil {
			return blob{}, 0, err
		}
		defer content.Close()
		size, err := content.Seek(0, io.SeekEnd)
		if err != nil || size > MaxRememberedBlob {
			return blob{size: size}, 0, err
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return blob{}, 0, err
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(content, data); err != nil {
			return blob{}, 0, err
		}
		return blob{data, size}, len(data), intact(id, data)
	})
	if err != nil {
		return nil, 0, err
	}
	if found.data != nil {
		return inMemory{bytes.NewReader(found.data)}, found.size, nil
	}
	content, err = open(ctx)
	return content, found.size, translate(err)
}

// inMemory is a blob that is also an io.ReaderAt.
type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func intact(id digest.Digest, data []byte) error {
	if id.Algorithm().FromBytes(data) != id {
		return fmt.Errorf("%s is %w in storage", id, ErrDamaged)
	}
	return nil
}

// readEach reads each name in parallel, and leaves out those that are not found.
func readEach[T any](ctx context.Context, names []string, read func(context.Context, string) (T, error)) (map[string]T, error) {
	values, found := make([]T, len(names)), make([]bool, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Readers)
	for i, name := range names {
		group.Go(func() (err error) {
			values[i], err = read(ctx, name)
			found[i] = !errors.Is(translate(err), ErrNotFound)
			return ignoreNotFound(err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byName := make(map[string]T, len(names))
	for i, name := range names {
		if found[i] {
			byName[name] = values[i]
		}
	}
	return byName, nil
}
