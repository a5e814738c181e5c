package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// ErrLarge means that FetchEagerly gave up. The repository is then of no use.
var ErrLarge = errors.New("the repository is too large to fetch in one go")

// FetchEagerly is Fetch, and gets all but the largest files in the same request,
// which saves a second connection. It gives up after about limit bytes.
func (r *Repository) FetchEagerly(ctx context.Context, revision string, limit int64) (*Commit, error) {
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for tick := time.Tick(5 * time.Millisecond); watched.Err() == nil; <-tick {
			if r.received() > limit {
				stop(ErrLarge)
			}
		}
	}()
	revision, err := r.fetchRevision(watched, "blob:limit=1m", revision)
	if err != nil {
		return nil, err
	}
	return r.Commit(ctx, revision)
}

// received returns the size of the packs so far, whole or not.
func (r *Repository) received() (size int64) {
	packs := filepath.Join(r.dir, "objects", "pack")
	entries, _ := os.ReadDir(packs)
	for _, entry := range entries {
		// On NTFS a listing has the size that a file had when it was last closed.
		if info, err := os.Stat(filepath.Join(packs, entry.Name())); err == nil {
			size += info.Size()
		}
	}
	return size
}
