package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/search"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

const (
	// describers is how many versions, or repositories, are worked on at once.
	describers = 4
	// maxListedDescription is the specification's limit, in characters. The gate
	// takes a longer one, as an install does, but it must not swell every list.
	maxListedDescription = 1024
)

// Update brings a repository's listing into line with its storage. It belongs
// in that repository's [store.Turn].
func (c *Catalog) Update(ctx context.Context, repository string) error {
	err := c.update(ctx, repository, c.Listing(repository))
	if isLost(err) {
		return c.update(ctx, repository, nil) // what was to be kept is gone, so derive it all
	}
	return err
}

// isLost reports whether err is about a file that is missing or damaged.
func isLost(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged)
}

// update keeps whatever of previous, which may be nil, still holds.
func (c *Catalog) update(ctx context.Context, repository string, previous *Listing) error {
	versions, err := c.versions(ctx, repository, previous)
	if err != nil {
		return err
	}
	key := store.Key(repository)
	switch {
	case len(versions) == 0:
		c.drop(repository)
		err = c.store.Delete(ctx, listingsFolder+key)
	case previous == nil || !reflect.DeepEqual(versions, previous.Versions):
		err = c.list(ctx, &Listing{Repository: repository, Versions: versions})
	}
	if err != nil {
		return err
	}

	// The detail of a purged version may hold the very text that it was purged for.
	details, err := c.store.List(ctx, detailsFolder+key)
	for _, name := range details {
		if !slices.ContainsFunc(versions, func(v *Version) bool { return v.Manifest.Encoded() == name }) {
			err = errors.Join(err, c.store.Delete(ctx, detailsFolder+key+"/"+name))
		}
	}
	return err
}

func (c *Catalog) list(ctx context.Context, listing *Listing) error {
	var current Detail
	if _, err := c.store.Get(ctx, detailFile(listing.Repository, listing.Current()), &current); err != nil {
		return err
	}
	listing.Description = fmt.Sprintf("%.*s", maxListedDescription, current.Summary.Description)
	document := search.Document{Name: listing.Name(), Namespace: listing.Namespace(), Description: listing.Description, Text: current.Text}
	stored := record{listing, document.Profile()}
	if err := c.store.Put(ctx, listingsFolder+store.Key(listing.Repository), stored); err != nil {
		return err
	}
	c.show(stored)
	return nil
}

// versions returns a repository's versions, with the detail of each in storage.
func (c *Catalog) versions(ctx context.Context, repository string, previous *Listing) ([]*Version, error) {
	tags, err := c.store.Tags(ctx, repository)
	if err != nil {
		return nil, err
	}
	var numbers []string
	aliases := map[digest.Digest][]string{}
	for tag, manifest := range tags {
		if gate.IsVersion(tag) {
			numbers = append(numbers, tag)
		} else {
			aliases[manifest] = append(aliases[manifest], tag)
		}
	}
	slices.SortFunc(numbers, func(a, b string) int { return semver.MustParse(b).Compare(semver.MustParse(a)) })

	versions := make([]*Version, len(numbers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(describers)
	for i, number := range numbers {
		group.Go(func() error {
			version, err := c.version(ctx, repository, number, tags[number], previous)
			// One bad version must not hide the others, or stop its own purge.
			if errors.As(err, new(*gate.Refusal)) || isLost(err) {
				c.leftOut.Add(1)
				c.log.Error("a version is left out of the catalogue", "repository", repository, "version", number, "error", err)
				return nil
			}
			if err != nil {
				return fmt.Errorf("%s %s: %w", repository, number, err)
			}
			version.Aliases = slices.Sorted(slices.Values(aliases[version.Manifest]))
			versions[i] = &version
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(versions, func(v *Version) bool { return v == nil }), err
}

func (c *Catalog) version(ctx context.Context, repository, number string, manifest digest.Digest, previous *Listing) (Version, error) {
	referrers, err := c.store.Referrers(ctx, repository, manifest)
	if err != nil {
		return Version{}, err
	}
	basis := digest.Canonical.Digester()
	fmt.Fprintln(basis.Hash(), manifest)
	for _, referrer := range referrers {
		fmt.Fprintln(basis.Hash(), referrer.Digest)
	}
	if previous != nil {
		// A problem may have been the network's, so that is looked at again.
		if known := previous.Version(number); known != nil && known.Basis == basis.Digest() && known.Problem == "" {
			return *known, nil
		}
	}
	version := Version{Number: number, Manifest: manifest, Basis: basis.Digest()}
	detail, err := c.describe(ctx, repository, &version)
	if err != nil {
		return Version{}, err
	}
	return version, c.store.Put(ctx, detailFile(repository, &version), detail)
}

// Recover is Load for the writer. It first makes the index if there is no sound
// one, and then finishes the changes that a crash interrupted.
func (c *Catalog) Recover(ctx context.Context) error {
	_, err := c.store.Get(ctx, completeFile, new(bool))
	if err == nil {
		err = c.Load(ctx)
	}
	if isLost(err) {
		err = c.Rebuild(ctx)
	}
	if err != nil {
		return err
	}
	unfinished, err := c.store.Unfinished(ctx)
	for _, repository := range unfinished {
		turn := c.store.Take(repository)
		err = errors.Join(err, turn.Change(ctx, func() error { return nil }, func() error { return c.Update(ctx, repository) }))
		turn.Release()
	}
	return err
}

// Repositories walks the storage, and makes sure that the walk missed no skill
// that is known to be there. Whatever a walk misses would be taken for garbage,
// and servers that imitate S3 differ most in how they list.
func (c *Catalog) Repositories(ctx context.Context) ([]string, error) {
	repositories, err := c.store.Repositories(ctx)
	if err != nil {
		return nil, err
	}
	walked := map[string]bool{}
	for _, repository := range repositories {
		walked[store.Key(repository)] = true
	}
	keys, err := c.store.List(ctx, listingsFolder)
	for _, key := range keys {
		var known struct{ Repository string }
		if walked[key] {
			continue
		}
		if _, err := c.store.Get(ctx, listingsFolder+key, &known); err != nil {
			continue // a damaged listing proves nothing
		}
		if tags, _ := c.store.Tags(ctx, known.Repository); len(tags) > 0 {
			return nil, fmt.Errorf("the storage holds %s but leaves it out when it lists its files, so nothing was changed", known.Repository)
		}
	}
	return repositories, err
}

// Rebuild derives the whole index again, trusting nothing of the old one.
// Nothing else may write meanwhile.
func (c *Catalog) Rebuild(ctx context.Context) error {
	repositories, err := c.Repositories(ctx)
	if err != nil {
		return err
	}
	// A crash from here on leaves no "complete", so the next start begins again.
	if err := c.store.Delete(ctx, completeFile); err != nil {
		return err
	}
	if len(repositories) > 0 {
		c.log.Info("making the index from storage", "repositories", len(repositories))
	}
	wanted := map[string]bool{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(describers)
	for _, repository := range repositories {
		wanted[store.Key(repository)] = true
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			return c.update(groupCtx, repository, nil)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Replicas may be serving, so the old files are replaced, not cleared first.
	for _, folder := range []string{listingsFolder, detailsFolder} {
		keys, err := c.store.List(ctx, folder)
		for _, key := range keys {
			if !wanted[key] {
				err = errors.Join(err, c.store.Delete(ctx, folder+key))
			}
		}
		if err != nil {
			return err
		}
	}
	for _, listing := range c.Recent(func(repository string) bool { return !wanted[store.Key(repository)] }) {
		c.drop(listing.Repository)
	}
	if err := c.store.AnnounceAll(ctx); err != nil {
		return err
	}
	return c.store.Put(ctx, completeFile, true)
}
