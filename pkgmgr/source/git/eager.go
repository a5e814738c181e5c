package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Fetching the folders first and the files second costs a second connection. If
// most of a repository is wanted, one fetch is quicker, provided that it is a
// small repository. These bound what is wasted when it is not.
const (
	eagerFilter = "blob:limit=1m"
	eagerBytes  = 8 << 20
)

// ErrLarge means that FetchEagerly gave up. The repository is then of no use.
var ErrLarge = errors.New("the repository is too large to fetch in one go")

// FetchEagerly is Fetch, and gets all but the largest files in the same request.
func (r *Repository) FetchEagerly(ctx context.Context, revision string) (*Commit, error) {
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for tick := time.Tick(5 * time.Millisecond); watched.Err() == nil; <-tick {
			if r.received() > eagerBytes {
				stop(ErrLarge)
			}
		}
	}()
	revision, err := r.fetchRevision(watched, eagerFilter, revision)
	if err != nil {
		return nil, err
	}
	stop(nil)
	present, _, err := r.run(ctx, nil, "cat-file", "--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	for id := range strings.FieldsSeq(present) {
		r.fetched[id] = true
	}
	return r.Commit(ctx, revision)
}

// received returns the size of the packs so far, whole or not.
func (r *Repository) received() (size int64) {
	entries, _ := os.ReadDir(filepath.Join(r.dir, "objects", "pack"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
