// Package server is skillpm-registry: an OCI registry that knows what a skill is.
//
// CNCF distribution does the uploading and storing. A [Server] stands in front
// of it and decides what may reach it:
//
//   - Every request has its token checked (package token).
//   - A version's tag is written only once, and only if the release passes the
//     checks that a client makes before installing it (package gate).
//   - Whatever is written is described in a catalogue (package catalog), from
//     which come search and the web pages (package site).
//
// Reads are answered from memory where they can be (package store). Only one
// Server may write to a storage location; any number may follow it read-only.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/site"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/server/token"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// Options configure a Server. Only DataDir is needed.
type Options struct {
	// DataDir holds the tokens, the audit log and, without Storage, the skills.
	DataDir string
	// Storage is an S3 address: s3://BUCKET[/PREFIX][?region=REGION&endpoint=URL].
	Storage string
	// ReadOnly makes a replica, which follows the writer of the same storage.
	ReadOnly bool
	// Public lets anyone read. Writing always needs a token.
	Public bool

	// URL is where users reach the registry. Without it, pages show the
	// address that the browser used.
	URL *url.URL
	// Host is what a policy's sources call this registry. It is never taken from
	// a request, or a publisher could choose which rule to be judged by. It
	// defaults to URL's host, or to "localhost".
	Host string
	// Policies are policy files, all of which a new version must satisfy.
	Policies []string
	// TrustedRoot is a trusted_root.json for keyless signatures, in place of
	// the public Sigstore's.
	TrustedRoot string

	// RateLimit is how many requests a second each client may make, if not 0.
	RateLimit int
	// Log hears of every request and failure. If nil, nothing is logged.
	Log *slog.Logger
}

// Server is a registry, as an [net/http.Handler].
type Server struct {
	options Options
	log     *slog.Logger
	store   *store.Store
	guard   *token.Guard
	gate    *gate.Gate
	catalog *catalog.Catalog
	site    *site.Site
	metrics *metrics
	limits  *limits

	writerLock   *flock.Flock // nil on a replica
	sharedTokens *token.Set   // what the writer last put in storage
	stop         context.CancelFunc
	background   sync.WaitGroup
}

// Open loads a registry, first finishing whatever a crash interrupted. The
// caller must Close it.
func Open(ctx context.Context, options Options) (*Server, error) {
	mode := store.Write
	if options.ReadOnly {
		mode = store.Replicate
	}
	s, err := connect(ctx, options, mode)
	if err != nil {
		return nil, err
	}
	if err := s.load(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.site = site.New(site.Options{Catalog: s.catalog, Gate: s.gate, Guard: s.guard, URL: options.URL, Log: s.log})
	s.metrics = newMetrics(s.catalog)

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.replicate(ctx) })
	return s, nil
}

// connect opens the storage and reads the settings, but not the catalogue.
func connect(ctx context.Context, options Options, mode store.Mode) (*Server, error) {
	s := &Server{
		options: options,
		log:     cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		guard:   &token.Guard{File: token.In(options.DataDir), Public: options.Public},
		limits:  newLimits(options.RateLimit),
		stop:    func() {},
	}
	rules, err := policy.LoadFiles(options.Policies...)
	if err != nil {
		return nil, err
	}
	// The root is read only when a keyless signature arrives, which may be weeks away.
	if _, err := os.Stat(options.TrustedRoot); err != nil && options.TrustedRoot != "" {
		return nil, fmt.Errorf("the trusted root: %w", err)
	}
	location := store.Folder(filepath.Join(options.DataDir, "storage"))
	if options.Storage != "" {
		if location, err = store.S3(options.Storage); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	if mode != store.Replicate {
		if s.writerLock, err = lockForWriting(options.DataDir); err != nil {
			return nil, err
		}
	}
	if s.store, err = store.Open(ctx, location, mode); err != nil {
		return nil, errors.Join(err, s.Close())
	}

	host := options.Host
	if host == "" && options.URL != nil {
		host = options.URL.Host
	}
	sigstore := func() *signing.Sigstore {
		cache := filepath.Join(options.DataDir, "sigstore")
		return &signing.Sigstore{TrustedRoot: options.TrustedRoot, CacheDir: cache, Transport: web.NewClient(nil).Transport}
	}
	if s.gate, err = gate.New(s.store, cmp.Or(host, "localhost"), rules, sigstore); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.catalog = catalog.New(s.store, s.gate, s.log)
	return s, nil
}

func lockForWriting(dataDir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dataDir, "writer.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dataDir, err)
	}
	if !locked {
		return nil, fault.New("%s is in use by another skillpm-registry", dataDir).
			Hint("stop that one first; only `serve --read-only` can run beside it")
	}
	return lock, nil
}

func (s *Server) load(ctx context.Context) error {
	if _, err := s.guard.Tokens(); err != nil {
		return err
	}
	if err := s.shareTokens(ctx); err != nil {
		return err
	}
	if s.options.ReadOnly {
		return s.catalog.Load(ctx)
	}
	return s.catalog.Recover(ctx)
}

// HasTokens reports whether anyone could sign in.
func (s *Server) HasTokens() bool {
	tokens, _ := s.guard.Tokens()
	return len(tokens) > 0
}

// Close releases the storage. Requests must have ended.
func (s *Server) Close() error {
	s.stop()
	s.background.Wait()
	s.limits.close()
	var err error
	if s.store != nil {
		err = s.store.Close()
	}
	if s.writerLock != nil {
		err = errors.Join(err, s.writerLock.Close())
	}
	return err
}
