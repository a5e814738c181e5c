// Package store is a registry's storage: CNCF distribution, on a folder or on
// S3, and the few things that it lacks.
//
// Distribution keeps blobs, manifests and tags under /docker, in its own
// layout. Beside them, this package keeps:
//
//	/skillpm/format                                        the version of this layout
//	/skillpm/repositories/NAME/_referrers/SUBJECT/DIGEST   one file a referrer
//	/skillpm/repositories/NAME/_purged/KEY                 a version that must not return
//	/skillpm/unfinished/KEY, /skillpm/changes.json         the journal; see Turn.Change
//
// Other packages keep their own files under /skillpm with Put and Get.
//
// One process writes to a store, and any number read it. Reads are served from
// memory where they can be; see Remember.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/distribution/distribution/v3"
	"github.com/distribution/distribution/v3/configuration"
	"github.com/distribution/distribution/v3/registry/handlers"
	"github.com/distribution/distribution/v3/registry/storage"
	"github.com/distribution/distribution/v3/registry/storage/driver"
	"github.com/distribution/distribution/v3/registry/storage/driver/factory"
	"github.com/distribution/reference"
	"github.com/sirupsen/logrus"
)

// Store is an open storage location.
type Store struct {
	driver    driver.StorageDriver
	namespace distribution.Namespace
	protocol  *handlers.App
	memory    *memory

	// turns makes the changes to one repository wait for each other. Names
	// share locks, so that the table does not grow with the registry.
	turns   [256]sync.Mutex
	journal journal
}

// Open opens a location. Distribution logs through logrus's standard logger,
// several lines a request, so Open silences that logger.
func Open(ctx context.Context, location Location, mode Mode) (*Store, error) {
	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.PanicLevel)

	// NewApp panics if it cannot make the driver, so make one here first.
	files, err := factory.Create(ctx, location.driver, location.parameters())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}
	if location.driver == s3Driver {
		files = walkWithinPrefix{files}
	}
	namespace, err := storage.NewRegistry(ctx, files, storage.EnableDelete)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}
	s := &Store{driver: files, namespace: namespace, memory: newMemory()}
	if err := s.prepareFormat(ctx, mode); err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}
	if s.journal.changes, err = s.readChanges(ctx); err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}

	config := &configuration.Configuration{Storage: configuration.Storage{
		location.driver: location.parameters(),
		// Clients need reach only the registry, and a revoked token leaves no signed link behind.
		"redirect": {"disable": true},
		"maintenance": {
			"readonly":      map[any]any{"enabled": mode == Replicate},
			"uploadpurging": map[any]any{"enabled": mode == Write, "age": "24h", "interval": "6h", "dryrun": false},
		},
	}}
	config.HTTP.Secret = rand.Text()
	config.HTTP.RelativeURLs = true // correct behind any proxy
	s.protocol = handlers.NewApp(context.WithoutCancel(ctx), config)
	return s, nil
}

// Protocol returns distribution's handler of the OCI API. It checks no one's
// rights, and a manifest must be put through it only inside Turn.Change.
func (s *Store) Protocol() http.Handler { return s.protocol }

// Close stops the store's background work.
func (s *Store) Close() error {
	s.memory.values.StopAllGoroutines()
	return s.protocol.Shutdown()
}

// Repositories returns the name of every repository that has a manifest. It
// walks the whole storage.
func (s *Store) Repositories(ctx context.Context) ([]string, error) {
	var names []string
	err := s.namespace.(distribution.RepositoryEnumerator).Enumerate(ctx, func(name string) error {
		names = append(names, name)
		return nil
	})
	return names, ignoreNotFound(err)
}

func (s *Store) repository(ctx context.Context, name string) (distribution.Repository, error) {
	named, err := reference.WithName(name)
	if err != nil {
		return nil, fmt.Errorf("repository %q: %w", name, err)
	}
	return s.namespace.Repository(ctx, named)
}
