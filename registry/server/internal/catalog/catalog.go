// Package catalog describes the skills in a registry, for search and for pages.
//
// All of it is derived. The writer works it out from each release as that is
// published, and keeps it in storage:
//
//	/skillpm/index/v1/listings/KEY            a [Listing], with its words to search
//	/skillpm/index/v1/details/KEY/MANIFEST    a [Detail]
//	/skillpm/index/v1/complete                written last, by [Catalog.Rebuild]
//
// So a start reads one small file a skill, and opens no archive. If the index
// is deleted, or a listing is damaged, the writer's next start makes it again.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/search"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

// The "v1" changes with the files' form or with how Markdown is sanitised, so
// that a new server never shows what an old one derived.
const (
	listingsFolder = "index/v1/listings/"
	detailsFolder  = "index/v1/details/"
	completeFile   = "index/v1/complete"
)

// record is a listing as it is stored.
type record struct {
	*Listing
	Profile search.Profile `json:"profile"`
}

// Catalog is the skills of one registry. It is safe for concurrent use.
type Catalog struct {
	store *store.Store
	gate  *gate.Gate
	log   *slog.Logger
	index search.Index

	leftOut atomic.Int64

	mu       sync.RWMutex
	listings map[string]*Listing
	recent   func() []*Listing // sorts once after each change, and only if asked
}

// New returns an empty catalogue. Load or Recover fills it.
func New(storage *store.Store, judge *gate.Gate, log *slog.Logger) *Catalog {
	return &Catalog{store: storage, gate: judge, log: log, listings: map[string]*Listing{}, recent: func() []*Listing { return nil }}
}

// LeftOut returns how many times it has met a version that cannot be read.
func (c *Catalog) LeftOut() int { return int(c.leftOut.Load()) }

// Len returns the number of skills.
func (c *Catalog) Len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.listings)
}

// Listing returns a repository's skill, or nil if it has no version.
func (c *Catalog) Listing(repository string) *Listing {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.listings[repository]
}

// Recent returns the visible skills, the one last published first.
func (c *Catalog) Recent(visible func(repository string) bool) []*Listing {
	c.mu.RLock()
	recent := c.recent
	c.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(recent()), func(l *Listing) bool { return !visible(l.Repository) })
}

// Search returns the best visible matches, and how many there are in all.
func (c *Catalog) Search(query string, limit int, visible func(repository string) bool) (best []*Listing, total int) {
	repositories, total := c.index.Search(query, limit, visible)
	for _, repository := range repositories {
		if listing := c.Listing(repository); listing != nil {
			best = append(best, listing)
		}
	}
	return best, total
}

// Detail returns the rest of what is known about a version.
func (c *Catalog) Detail(ctx context.Context, repository string, version *Version) (*Detail, error) {
	return store.Remember(ctx, c.store, repository, "detail "+string(version.Manifest), func(ctx context.Context) (*Detail, int, error) {
		detail := new(Detail)
		size, err := c.store.Get(ctx, detailFile(repository, version), detail)
		size -= len(detail.Text)
		detail.Text = "" // no page shows it
		return detail, size, err
	})
}

func detailFile(repository string, version *Version) string {
	return detailsFolder + store.Key(repository) + "/" + version.Manifest.Encoded()
}

// Load reads the listings that the writer has stored.
func (c *Catalog) Load(ctx context.Context) error {
	keys, err := c.store.List(ctx, listingsFolder)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Readers)
	for _, key := range keys {
		group.Go(func() error {
			_, err := c.load(ctx, key)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, listing := range c.Recent(func(string) bool { return true }) {
		if _, stored := slices.BinarySearch(keys, store.Key(listing.Repository)); !stored {
			c.drop(listing.Repository)
		}
	}
	return nil
}

// Follow brings a replica's catalogue up to date.
func (c *Catalog) Follow(ctx context.Context) error {
	return c.store.Follow(ctx, func(repository string) error {
		found, err := c.load(ctx, store.Key(repository))
		if err == nil && !found {
			c.drop(repository)
		}
		return err
	}, func() error { return c.Load(ctx) })
}

func (c *Catalog) load(ctx context.Context, key string) (found bool, err error) {
	var stored record
	_, err = c.store.Get(ctx, listingsFolder+key, &stored)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return false, nil
	case err != nil:
		return false, err
	case stored.Listing == nil || len(stored.Versions) == 0 || stored.Profile.Terms == "":
		return false, fmt.Errorf("the listing %s is %w: it is incomplete", key, store.ErrDamaged)
	}
	c.show(stored)
	return true, nil
}

func (c *Catalog) show(stored record) {
	listing := stored.Listing
	c.index.Put(listing.Repository, stored.Profile)
	c.edit(func() { c.listings[listing.Repository] = listing })
}

func (c *Catalog) drop(repository string) {
	c.index.Delete(repository)
	c.edit(func() { delete(c.listings, repository) })
}

func (c *Catalog) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.recent = sync.OnceValue(func() []*Listing {
		c.mu.RLock()
		all := slices.Collect(maps.Values(c.listings))
		c.mu.RUnlock()
		slices.SortFunc(all, func(a, b *Listing) int {
			return cmp.Or(b.Updated().Compare(a.Updated()), strings.Compare(a.Repository, b.Repository))
		})
		return all
	})
}
