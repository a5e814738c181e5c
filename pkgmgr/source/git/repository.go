package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
)

const noBlobs = "blob:none"

// Repository is a throwaway bare repository with one remote. What is worth
// keeping goes to the cache, so nothing here can go stale or needs a lock.
type Repository struct {
	dir, address string
	readers      chan *reader // idle ones; nil stands for one not started yet

	mu       sync.Mutex
	complete bool            // the server ignored the filter, and sent every blob
	fetched  map[string]bool // blobs
}

// NewRepository returns a repository in the empty folder dir, which Close
// removes. Call Init before anything else.
func NewRepository(dir, address string) *Repository {
	r := &Repository{dir: dir, address: address, fetched: map[string]bool{}, readers: make(chan *reader, runtime.GOMAXPROCS(0))}
	for range cap(r.readers) {
		r.readers <- nil
	}
	return r
}

// Init makes the repository.
func (r *Repository) Init(ctx context.Context) error {
	_, _, err := r.run(ctx, nil, "init", "--quiet", "--bare", "--template=")
	return err
}

// Close stops the readers and removes the repository.
func (r *Repository) Close() error {
	for range cap(r.readers) {
		if idle := <-r.readers; idle != nil {
			idle.stop()
		}
	}
	return robustio.RemoveAll(r.dir)
}

// arguments puts the repository's settings before args.
func (r *Repository) arguments(args ...string) []string {
	var all []string
	for _, setting := range []string{
		"remote.origin.url=" + r.address, "remote.origin.promisor=true", "remote.origin.partialCloneFilter=" + noBlobs,
		"core.hooksPath=" + os.DevNull, "core.fsync=none", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1",
		"fetch.negotiationAlgorithm=noop",
	} {
		all = append(all, "-c", setting)
	}
	return append(all, args...)
}

func (r *Repository) run(ctx context.Context, stdin io.Reader, args ...string) (stdout, stderr string, err error) {
	return run(ctx, r.dir, r.address, stdin, r.arguments(args...)...)
}

func (r *Repository) fetch(ctx context.Context, filter string, stdin io.Reader, args ...string) error {
	args = append([]string{"fetch", "--progress", "--no-tags", "--recurse-submodules=no", "--filter=" + filter}, args...)
	_, messages, err := r.run(ctx, stdin, args...)
	r.complete = r.complete || strings.Contains(messages, "filtering not recognized by server")
	return err
}

// Fetch gets one commit, by a ref or by its ID, without its files.
func (r *Repository) Fetch(ctx context.Context, revision string) (*Commit, error) {
	revision, err := r.fetchRevision(ctx, noBlobs, revision)
	if err != nil {
		return nil, err
	}
	return r.Commit(ctx, revision)
}

// fetchRevision returns what the revision is called here.
func (r *Repository) fetchRevision(ctx context.Context, filter, revision string) (string, error) {
	err := r.fetch(ctx, filter, nil, "--depth=1", "--", "origin", revision)
	if err == nil {
		return "FETCH_HEAD", nil
	}
	has := func(phrase string) bool { return strings.Contains(err.Error(), phrase) }
	refused := has("couldn't find remote ref") || has("not our ref") || has("unadvertised object")
	switch {
	case has("does not support shallow"), refused && IsCommitID(revision):
		// A shortened ID cannot be asked for, and older servers serve only refs.
		return revision, r.FetchHistory(ctx)
	case refused:
		return "", r.lacks(revision)
	}
	return "", err
}

func (r *Repository) lacks(revision string) error {
	if revision == "HEAD" {
		return fault.New("%s has no default branch", r.address).Hint("name one, as in SOURCE#main")
	}
	return fmt.Errorf("%s has no branch, tag or commit %s", r.address, revision)
}

// FetchHistory gets every branch and tag, with their history.
func (r *Repository) FetchHistory(ctx context.Context) error {
	if err := r.fetch(ctx, noBlobs, nil, "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"); err != nil {
		return err
	}
	refs, err := ListRefs(ctx, r.address)
	if head, ok := FindRef(refs, "HEAD"); ok {
		_, _, err = r.run(ctx, nil, "update-ref", "--no-deref", "HEAD", head.Commit)
	}
	return err
}

// Log returns up to limit commits that changed dir, newest first.
func (r *Repository) Log(ctx context.Context, revision, dir string, limit int) ([]string, error) {
	out, _, err := r.run(ctx, nil, "rev-list", "--max-count="+strconv.Itoa(limit), revision, "--", path.Join(".", dir))
	return strings.Fields(out), err
}

// Commit is the files of one commit, as a skill.Folder.
type Commit struct {
	skill.Index
	ID         string
	repository *Repository
	blobs      map[string]string // path → ID
}

// Commit returns a commit that has been fetched.
func (r *Repository) Commit(ctx context.Context, revision string) (*Commit, error) {
	id, _, err := r.run(ctx, nil, "rev-parse", "--verify", revision+"^{commit}")
	if err != nil {
		return nil, errors.Join(ctx.Err(), r.lacks(revision))
	}
	commit := &Commit{ID: strings.TrimSpace(id), repository: r, blobs: map[string]string{}}
	listing, _, err := r.run(ctx, nil, "ls-tree", "-r", "-z", commit.ID)
	if err != nil {
		return nil, err
	}
	for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		about, name, _ := strings.Cut(line, "\t") // MODE TYPE ID
		mode, blob := about[:6], about[strings.LastIndex(about, " ")+1:]
		if mode != "160000" {
			commit.blobs[name] = blob
		}
		open := func() (io.ReadCloser, error) { return r.openBlob(ctx, blob) }
		if err := commit.Add(name, fileMode(mode), 0, open); err != nil {
			return nil, fmt.Errorf("%s: %w", r.address, err)
		}
	}
	return commit, nil
}

func fileMode(gitMode string) fs.FileMode {
	switch gitMode {
	case "100755":
		return 0o755
	case "120000":
		return fs.ModeSymlink
	case "160000":
		return fs.ModeIrregular
	}
	return 0o644
}

// Prefetch gets, in one request, the named files and all those under the named
// folders. A name that the commit lacks is passed over.
func (c *Commit) Prefetch(ctx context.Context, names []string) error {
	return c.repository.Prefetch(ctx, []*Commit{c}, names)
}

// Prefetch is [Commit.Prefetch] for several commits at once.
func (r *Repository) Prefetch(ctx context.Context, commits []*Commit, names []string) error {
	var blobs []string
	for _, commit := range commits {
		blobs = append(blobs, commit.blobsUnder(names)...)
	}
	return r.fetchBlobs(ctx, blobs...)
}

func (c *Commit) blobsUnder(names []string) (blobs []string) {
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		if blob, ok := c.blobs[pending[0]]; ok {
			blobs = append(blobs, blob)
			continue
		}
		entries, _ := c.List(pending[0])
		for _, entry := range entries {
			if entry.Name != "node_modules" {
				pending = append(pending, path.Join(pending[0], entry.Name))
			}
		}
	}
	return blobs
}

func (r *Repository) fetchBlobs(ctx context.Context, blobs ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	blobs = slices.DeleteFunc(blobs, func(blob string) bool { return r.complete || r.fetched[blob] })
	if len(blobs) == 0 {
		return nil
	}
	slices.Sort(blobs)
	wanted := strings.NewReader(strings.Join(slices.Compact(blobs), "\n") + "\n")
	if err := r.fetch(ctx, noBlobs, wanted, "--no-write-fetch-head", "--stdin", "origin"); err != nil {
		return err
	}
	for _, blob := range blobs {
		r.fetched[blob] = true
	}
	return nil
}
