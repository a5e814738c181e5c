package source

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/source/git"
)

// historyBatch is how many states of a skill come in one request. They share
// most of their files, and the one sought is usually recent.
const historyBatch = 10

// History calls visit with the skill at spec.Path as each of at most limit
// commits that changed it left it, newest first, until visit returns true.
func (f *Fetcher) History(ctx context.Context, spec Spec, limit int, visit func(*Fetched) bool) error {
	repository, err := f.histories.Get(spec.Location, func() (*git.Repository, error) {
		repository, err := f.newRepository(spec.Location)
		if err != nil {
			return nil, err
		}
		return repository, repository.FetchHistory(ctx)
	})
	if err != nil {
		return err
	}
	ids, err := repository.Log(ctx, cmp.Or(spec.Ref, "HEAD"), spec.Path, limit)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, historyBatch) {
		commits := make([]*git.Commit, len(batch))
		for i, id := range batch {
			if commits[i], err = repository.Commit(ctx, id); err != nil {
				return err
			}
		}
		if err := repository.Prefetch(ctx, []string{cmp.Or(spec.Path, ".")}, commits...); err != nil {
			return err
		}
		for _, commit := range commits {
			state := f.sourceOf(commit, lockfile.Entry{Git: spec.Location, Ref: spec.Ref}).folderSource
			// A commit in which the skill is absent or unreadable is not the one.
			if fetched, err := state.Fetch(ctx, spec.Path); err == nil && state.Has(spec.Path) && visit(fetched) {
				return nil
			}
		}
	}
	return nil
}
