package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/skill"
)

const (
	indexSchema   = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	maxIndexBytes = 32 << 20
)

// indexSource is a site's list of skills, in either version of the discovery
// format. The newer has a $schema and gives each skill one download with a
// digest; the older lists each skill's files.
type indexSource struct {
	fetcher  *Fetcher
	location string         // as the user gave it
	address  *url.URL       // where the index was found
	Schema   string         `json:"$schema"`
	Listed   []indexedSkill `json:"skills"`
}

type indexedSkill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Type        string   `json:"type"`
	URL         string   `json:"url"`
	Digest      string   `json:"digest"`
	Files       []string `json:"files"`
}

func (f *Fetcher) openIndex(ctx context.Context, location string) (Source, error) {
	addresses := []string{location + wellKnown + "agent-skills/index.json", location + wellKnown + "skills/index.json"}
	if strings.Contains(location, wellKnown) {
		addresses = []string{strings.TrimSuffix(location, "/index.json") + "/index.json"}
	}
	for _, address := range addresses {
		index, err := f.readIndex(ctx, address)
		if status, ok := errors.AsType[*web.StatusError](err); ok && status.Code == http.StatusNotFound {
			continue
		}
		if err != nil {
			return nil, err
		}
		index.location = location
		return index, nil
	}
	return nil, fault.New("%s has no index of skills", location).Hint("it would be at %s", addresses[0])
}

func (f *Fetcher) readIndex(ctx context.Context, address string) (*indexSource, error) {
	body, err := f.get(ctx, address)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var data bytes.Buffer
	index := &indexSource{fetcher: f}
	if _, err = cache.Copy(&data, body, maxIndexBytes); err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data.Bytes(), []byte("\ufeff")), index)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not an index of skills: %w", address, err)
	}
	if index.Schema != "" && index.Schema != indexSchema {
		return nil, fault.New("%s has the unknown schema %s", address, index.Schema).Hint("upgrade skillpm")
	}
	// The format says to pass over entries of a type that a client does not know.
	index.Listed = slices.DeleteFunc(index.Listed, func(s indexedSkill) bool {
		return skill.ValidateFolderName(s.Name) != nil || index.Schema != "" && s.Type != "skill-md" && s.Type != "archive"
	})
	index.address, err = url.Parse(address)
	return index, err
}

func (s *indexSource) Skills(_ context.Context, under string) ([]Listing, error) {
	var listings []Listing
	for _, listed := range s.Listed {
		if isUnder(listed.Name, under) {
			listings = append(listings, Listing{Name: listed.Name, Path: listed.Name, Description: listed.Description})
		}
	}
	return listings, nil
}

func (s *indexSource) Has(name string) bool {
	_, ok := s.find(name)
	return ok
}

func (s *indexSource) find(name string) (indexedSkill, bool) {
	if i := slices.IndexFunc(s.Listed, func(listed indexedSkill) bool { return listed.Name == name }); i >= 0 {
		return s.Listed[i], true
	}
	return indexedSkill{}, false
}

func (s *indexSource) Prepare(context.Context, string, ...string) error { return nil }

func (s *indexSource) Fetch(ctx context.Context, name string) (*Fetched, error) {
	listed, ok := s.find(name)
	if !ok {
		return nil, fmt.Errorf("%s no longer lists %s", s.location, name)
	}
	pin := lockfile.Entry{Index: s.location, Path: name}
	if s.Schema == "" {
		return s.fetchFiles(ctx, listed, pin)
	}
	address, err := s.address.Parse(listed.URL)
	if err != nil || listed.URL == "" || len(listed.Digest) != len("sha256:")+64 {
		return nil, fmt.Errorf("%s gives no valid url and sha256 digest for %s", s.address, name)
	}
	if err := refuseSecrets(address); err != nil {
		return nil, err
	}
	pin.URL, pin.Digest = address.String(), listed.Digest
	if err := s.fetcher.Cache.Write(listings, listingKey(pin), nil); err != nil {
		return nil, err
	}
	return s.fetcher.fetchListed(ctx, pin)
}

// listings holds an empty file for each download that an index was seen to list.
const listings = "listings"

func listingKey(pin lockfile.Entry) string {
	return strings.Join([]string{pin.Index, pin.Path, pin.URL, pin.Digest}, "\n")
}

// Lists reports whether an entry's index lists the download that it pins, or
// did when this machine last asked.
func (f *Fetcher) Lists(ctx context.Context, entry lockfile.Entry) (bool, error) {
	if _, err := f.Cache.Read(listings, listingKey(entry)); err == nil {
		return true, nil
	}
	opened, err := f.Open(ctx, Pinned(entry))
	index, ok := opened.(*indexSource)
	if !ok {
		return false, err
	}
	listed, _ := index.find(entry.Path)
	if address, err := index.address.Parse(listed.URL); err == nil && address.String() == entry.URL && listed.Digest == entry.Digest {
		return true, f.Cache.Write(listings, listingKey(entry), nil)
	}
	return false, nil
}

// fetchListed returns a skill that an index gives as one download.
func (f *Fetcher) fetchListed(ctx context.Context, pin lockfile.Entry) (*Fetched, error) {
	source, err := f.openDownload(ctx, pin.URL, pin.Digest)
	if err != nil {
		return nil, err
	}
	var tree *skill.Tree
	if archive, ok := source.folder.(*skill.Archive); ok {
		tree, err = archive.Tree()
	} else {
		tree, err = skill.Collect(source.folder, ".", skill.Rules{Packed: true})
	}
	if err != nil {
		return nil, err
	}
	tree.Folder = pin.Path
	return &Fetched{Tree: tree, Pin: pin}, nil
}

func (s *indexSource) fetchFiles(ctx context.Context, listed indexedSkill, pin lockfile.Entry) (*Fetched, error) {
	if len(listed.Files) > skill.MaxFiles {
		return nil, fmt.Errorf("the skill has more than the limit of %d files", skill.MaxFiles)
	}
	index, files := &skill.Index{}, make([]string, len(listed.Files))
	for i, name := range listed.Files {
		if err := index.Add(name, 0o644, 0, func() (io.ReadCloser, error) { return opener(files[i])() }); err != nil {
			return nil, err
		}
	}
	base := s.address.ResolveReference(&url.URL{Path: listed.Name + "/"})
	var size atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, name := range listed.Files {
		group.Go(func() (err error) {
			address := base.ResolveReference(&url.URL{Path: "./" + name})
			if files[i], _, err = s.fetcher.spool(ctx, address.String(), max(skill.MaxBytes-size.Load(), 0)); err != nil {
				return err
			}
			entry, err := skill.Dir("").Stat(files[i])
			size.Add(entry.Size)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	tree, err := skill.Collect(index, ".", skill.Rules{Packed: true})
	if err != nil {
		return nil, err
	}
	tree.Folder = listed.Name
	// With no digest to go by, only the content hash can name the snapshot.
	inspected, err := skill.Inspect(tree)
	if err != nil {
		return nil, err
	}
	pin.URL, pin.Content = base.String(), inspected.Content
	fetched := &Fetched{Tree: tree, Pin: pin}
	return fetched, s.fetcher.snapshot(fetched)
}
