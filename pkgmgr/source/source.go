package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/memo"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/source/git"
	"github.com/skillpm/skillpm/skill"
)

// Source is an open source, at one moment in its history.
type Source interface {
	// Skills lists the skills at or under a path.
	Skills(ctx context.Context, under string) ([]Listing, error)
	// Has reports whether a skill is at the path itself.
	Has(path string) bool
	// Prepare says which skills Fetch will be asked for, so that they can
	// come in one request. With none named, it means all under the path.
	Prepare(ctx context.Context, under string, paths ...string) error
	// Fetch returns the skill at a path. The root is "".
	Fetch(ctx context.Context, path string) (*Fetched, error)
}

// Listing is one skill in a Source.
type Listing struct {
	Name         string            `json:"name"`
	Path         string            `json:"path"`
	Description  string            `json:"description"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	// PassedOver says why it is taken only if it is asked for by name.
	PassedOver string `json:"passed_over,omitempty"`
}

// Fetched is the files of one skill, and where they came from.
type Fetched struct {
	Tree *skill.Tree
	// Pin has the fields of a lock entry that locate the skill.
	Pin lockfile.Entry
	// Borrows is set if it links to files elsewhere in its source.
	Borrows bool

	archive *skill.Archive
}

// Close releases what Tree reads from.
func (f *Fetched) Close() error {
	if f.archive == nil {
		return nil
	}
	return f.archive.Close()
}

// FromArchive returns the one skill in the archive file at path.
func FromArchive(path string) (*Fetched, error) {
	archive, err := skill.OpenArchive(path)
	if err != nil {
		return nil, err
	}
	tree, err := archive.Tree()
	if err != nil {
		return nil, errors.Join(err, archive.Close())
	}
	return &Fetched{Tree: tree, archive: archive}, nil
}

// Fetcher opens sources for one command, each at most once. It is safe for
// concurrent use, and must be closed.
type Fetcher struct {
	Cache   *cache.Cache
	HTTP    *http.Client
	Offline bool
	// Eagerness applies to a repository that is opened with no path or skill named.
	Eagerness Eagerness
	// Skip holds absolute paths to leave out of local folders: those that the
	// scope itself writes, in case it lies inside a source.
	Skip []string

	sources   memo.Map[Source]
	refs      memo.Map[[]git.Ref]
	histories memo.Map[*git.Repository]
	expected  map[string][]lockfile.Entry // by repository and commit
	forgotten sync.Map                    // the keys of snapshots that may be damaged

	mu      sync.Mutex
	closers []func() error
}

// Close releases every source.
func (f *Fetcher) Close() error {
	var err error
	for _, release := range slices.Backward(f.closers) {
		err = errors.Join(err, release())
	}
	f.closers = nil
	return err
}

func (f *Fetcher) onClose(release func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closers = append(f.closers, release)
}

// tempDir makes a folder that lasts until the Fetcher is closed.
func (f *Fetcher) tempDir() (string, error) {
	dir, err := f.Cache.TempDir()
	if err == nil {
		f.onClose(func() error {
			_ = robustio.RemoveAll(dir) // a virus scanner may hold it, and the cache clears it later
			return nil
		})
	}
	return dir, err
}

// Open returns the newest state of a source that is not a registry.
func (f *Fetcher) Open(ctx context.Context, spec Spec) (Source, error) {
	key := strings.Join([]string{string(spec.Kind), spec.Location, spec.Ref, spec.Range}, "\n")
	return f.sources.Get(key, func() (Source, error) {
		switch spec.Kind {
		case Folder:
			return f.openFolder(spec.Location)
		case Archive:
			return f.openLocalArchive(spec.Location)
		case Git:
			return f.openGit(ctx, spec)
		case Download:
			return f.openDownload(ctx, spec.Location, "")
		case Index:
			return f.openIndex(ctx, spec.Location)
		default:
			return nil, fmt.Errorf("%s is in a registry", spec)
		}
	})
}

// Restore returns the files that entry pins, from the cache if it can. The
// caller checks them against the content hash. For a local source, spec gives
// the path.
func (f *Fetcher) Restore(ctx context.Context, spec Spec, entry lockfile.Entry) (*Fetched, error) {
	if _, forgotten := f.forgotten.Load(snapshotKey(entry)); !forgotten {
		if fetched, err := FromArchive(f.snapshotPath(entry)); err == nil {
			return fetched, nil
		}
	}
	var from Source
	var err error
	switch {
	case entry.Git != "":
		from, err = f.openPinnedGit(ctx, entry)
	case entry.Index != "" && entry.Digest != "":
		return f.fetchListed(ctx, entry)
	case entry.Digest != "" && entry.URL != "":
		from, err = f.sources.Get(entry.URL+"\n"+entry.Digest, func() (Source, error) {
			return f.openDownload(ctx, entry.URL, entry.Digest)
		})
	default:
		from, err = f.Open(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	return from.Fetch(ctx, entry.Path)
}

func (f *Fetcher) openFolder(location string) (Source, error) {
	root, err := ospath.Real(location)
	if err != nil {
		return nil, missing(location, err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder, a SKILL.md, or a .skill, .zip or .tar.gz archive", location)
	}
	source := &folderSource{folder: skill.Dir(root), name: filepath.Base(location), pin: lockfile.Entry{Local: true}}
	for _, skipped := range f.Skip {
		if relative, err := filepath.Rel(root, skipped); err == nil && filepath.IsLocal(relative) {
			source.rules.Skip = append(source.rules.Skip, filepath.ToSlash(relative))
		}
	}
	return source, nil
}

func (f *Fetcher) openLocalArchive(location string) (Source, error) {
	if info, err := os.Stat(location); err != nil {
		return nil, missing(location, err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", location)
	}
	source, err := f.openArchive(location, filepath.Base(location))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	source.pin.Archive = true
	source.pin.Digest, err = cache.DigestFile(location)
	return source, err
}

// Replaced reports whether a local archive is there, and is not the one that entry pins.
func Replaced(spec Spec, entry lockfile.Entry) bool {
	if info, err := os.Stat(spec.Location); err != nil || !info.Mode().IsRegular() {
		return false
	}
	digest, err := cache.DigestFile(spec.Location)
	return err == nil && digest != entry.Digest
}

func (f *Fetcher) openArchive(file, name string) (*folderSource, error) {
	archive, err := skill.OpenArchive(file)
	if err != nil {
		return nil, err
	}
	f.onClose(archive.Close)
	name = strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".tar")
	return &folderSource{folder: archive, name: name, rules: skill.Rules{Packed: true}}, nil
}

func missing(location string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New("%s does not exist", location).Hint("check the path")
	}
	return err
}

func offline(location string) error {
	return fault.New("%s is not in the cache", location).Hint("run the command once without --offline")
}
