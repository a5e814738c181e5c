package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/distribution/distribution/v3"
	"github.com/distribution/distribution/v3/registry/storage/driver"
	"github.com/opencontainers/go-digest"
)

var (
	// ErrNotFound is the error for anything that a store does not hold.
	ErrNotFound = errors.New("not found")
	// ErrDamaged is the error for what it holds, but not as it was written.
	ErrDamaged = errors.New("damaged")
)

const ownRoot = "/skillpm/"

// Put stores value as JSON under a name. A reader, or a crash, sees the old
// file or the new one.
func (s *Store) Put(ctx context.Context, name string, value any) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // rendered pages are stored, and would double in size
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return s.driver.PutContent(ctx, ownRoot+name, []byte(data.String()))
}

// Get reads what Put stored, and returns its size in bytes.
func (s *Store) Get(ctx context.Context, name string, value any) (size int, err error) {
	data, err := s.driver.GetContent(ctx, ownRoot+name)
	if err != nil {
		return 0, translate(err)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return 0, fmt.Errorf("%s is %w: %w", ownRoot+name, ErrDamaged, err)
	}
	return len(data), nil
}

// List returns the sorted names in a folder. A missing folder is empty.
func (s *Store) List(ctx context.Context, folder string) ([]string, error) {
	paths, err := s.driver.List(ctx, path.Join(ownRoot, folder))
	var names []string
	for _, file := range paths {
		// The filesystem driver writes NAME.UUID.tmp and then renames it.
		if !strings.HasSuffix(file, ".tmp") {
			names = append(names, path.Base(file))
		}
	}
	slices.Sort(names)
	return names, ignoreNotFound(err)
}

// Delete removes a file or a folder, if it is there.
func (s *Store) Delete(ctx context.Context, name string) error {
	return ignoreNotFound(s.driver.Delete(ctx, ownRoot+name))
}

// Key returns a file name that stands for a repository.
func Key(repository string) string { return digest.FromString(repository).Encoded() }

// translate turns each of distribution's ways to say "not found" into ErrNotFound.
func translate(err error) error {
	if errors.Is(err, distribution.ErrBlobUnknown) ||
		errors.As(err, new(driver.PathNotFoundError)) ||
		errors.As(err, new(distribution.ErrTagUnknown)) ||
		errors.As(err, new(distribution.ErrRepositoryUnknown)) ||
		errors.As(err, new(distribution.ErrManifestUnknownRevision)) {
		return ErrNotFound
	}
	return err
}

func ignoreNotFound(err error) error {
	if errors.Is(translate(err), ErrNotFound) {
		return nil
	}
	return err
}
