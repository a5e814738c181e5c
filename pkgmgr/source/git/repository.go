package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	noBlobs = "blob:none"
	// streamLargeFiles keeps git's memory from growing with a file's size.
	streamLargeFiles = "core.bigFileThreshold=1m"
)

// Repository is a throwaway bare repository with one remote. What is worth
// keeping goes to the cache, so nothing here can go stale or needs a lock.
type Repository struct {
	dir, address string
	spool        *os.File

	mu      sync.Mutex
	blobs   map[string]*blob // by ID
	spooled int64            // the spool's size
}

// NewRepository makes a repository in the empty folder dir, which the caller
// removes after Close.
func NewRepository(dir, address string) (*Repository, error) {
	// These three make a repository, whatever formats the user's `git init` would choose.
	err := errors.Join(
		os.Mkdir(filepath.Join(dir, "objects"), 0o777),
		os.Mkdir(filepath.Join(dir, "refs"), 0o777),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o666),
	)
	if err != nil {
		return nil, err
	}
	spool, err := os.Create(filepath.Join(dir, spoolFile))
	return &Repository{dir: dir, address: address, spool: spool, blobs: map[string]*blob{}}, err
}

// Close releases the repository. Its commits can then not be read.
func (r *Repository) Close() error { return r.spool.Close() }

// arguments puts the repository's settings before args.
func (r *Repository) arguments(args ...string) []string {
	var all []string
	for _, setting := range []string{
		"remote.origin.url=" + r.address, "remote.origin.promisor=true", "remote.origin.partialCloneFilter=" + noBlobs,
		"core.bare=true", "core.hooksPath=" + os.DevNull, "core.fsync=none", "gc.auto=0", "maintenance.auto=false", "fetch.unpackLimit=1",
		"fetch.negotiationAlgorithm=noop", streamLargeFiles,
	} {
		all = append(all, "-c", setting)
	}
	return append(all, args...)
}

func (r *Repository) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	return run(ctx, r.dir, r.address, stdin, r.arguments(args...)...)
}

func (r *Repository) fetch(ctx context.Context, filter string, stdin io.Reader, args ...string) error {
	args = append([]string{"fetch", "--progress", "--no-tags", "--recurse-submodules=no", "--filter=" + filter}, args...)
	_, err := r.run(ctx, stdin, args...)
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
		_, err = r.run(ctx, nil, "update-ref", "--no-deref", "HEAD", head.Commit)
	}
	return err
}

// Log returns up to limit commits that changed dir, newest first.
func (r *Repository) Log(ctx context.Context, revision, dir string, limit int) ([]string, error) {
	out, err := r.run(ctx, nil, "rev-list", "--max-count="+strconv.Itoa(limit), revision, "--", path.Join(".", dir))
	return strings.Fields(out), err
}
