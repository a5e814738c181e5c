package store

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"sync"
)

const (
	unfinishedFolder = "unfinished"
	changesFile      = "changes.json"
	// recentChanges is how far a replica may fall behind before it reloads everything.
	recentChanges = 128
)

// changes is the one file that replicas poll.
type changes struct {
	Count  uint64   `json:"count"`  // of all changes ever made
	Recent []string `json:"recent"` // the repositories of the latest, oldest first
}

type journal struct {
	mu      sync.Mutex
	changes changes
}

// Turn is the sole right to change one repository.
type Turn struct {
	store      *Store
	repository string
	lock       *sync.Mutex
}

// Take waits for a repository's turn. What is read of the repository stays
// true until Release, except for the holder's own changes.
func (s *Store) Take(repository string) Turn {
	lock := &s.turns[crc32.ChecksumIEEE([]byte(repository))%uint32(len(s.turns))]
	lock.Lock()
	return Turn{s, repository, lock}
}

// Release ends the turn.
func (t Turn) Release() { t.lock.Unlock() }

// Change runs write, and then derive, which brings up to date whatever is
// computed from the repository. Then it tells the replicas.
//
// A crash or an error at any point leaves the repository in Unfinished, for the
// next start to derive again. So derived files may lag behind the repository
// only for a change that nobody was told had succeeded.
func (t Turn) Change(ctx context.Context, write, derive func() error) error {
	s, marker := t.store, unfinishedFolder+"/"+Key(t.repository)
	if err := s.Put(ctx, marker, t.repository); err != nil {
		return err
	}
	err := write()
	s.memory.forget(t.repository)
	// A write that failed may have done a part of its work.
	err = errors.Join(err, derive())
	s.memory.forget(t.repository)
	if err := errors.Join(err, s.announce(ctx, t.repository)); err != nil {
		return err
	}
	return s.Delete(ctx, marker)
}

// Unfinished returns the repositories whose last Change did not complete.
func (s *Store) Unfinished(ctx context.Context) ([]string, error) {
	markers, err := s.List(ctx, unfinishedFolder)
	if err != nil {
		return nil, err
	}
	repositories := make([]string, len(markers))
	for i, marker := range markers {
		if _, err := s.Get(ctx, unfinishedFolder+"/"+marker, &repositories[i]); err != nil {
			return nil, err
		}
	}
	return repositories, nil
}

func (s *Store) announce(ctx context.Context, repository string) error {
	return s.record(ctx, func(recent []string) []string {
		return append(recent[max(0, len(recent)+1-recentChanges):], repository)
	})
}

// AnnounceAll tells the replicas that anything may have changed.
func (s *Store) AnnounceAll(ctx context.Context) error {
	s.memory.forgetAll()
	return s.record(ctx, func([]string) []string { return nil })
}

func (s *Store) record(ctx context.Context, update func(recent []string) []string) error {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	last := s.journal.changes
	s.journal.changes = changes{Count: last.Count + 1, Recent: update(last.Recent)}
	return s.Put(ctx, changesFile, s.journal.changes)
}

func (s *Store) readChanges(ctx context.Context) (changes, error) {
	var latest changes
	_, err := s.Get(ctx, changesFile, &latest)
	return latest, ignoreNotFound(err)
}

// Follow is how a replica keeps up. It forgets what the writer has changed
// since the last Follow, and calls one for each such repository, or all if it
// cannot tell which they are. After an error, the next Follow does the same again.
func (s *Store) Follow(ctx context.Context, one func(repository string) error, all func() error) error {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	latest, err := s.readChanges(ctx)
	if err != nil {
		return err
	}
	// The count falls if the storage was restored from a backup.
	if seen := s.journal.changes.Count; latest.Count < seen || latest.Count-seen > uint64(len(latest.Recent)) {
		s.memory.forgetAll()
		err = all()
	} else {
		missed := latest.Recent[len(latest.Recent)-int(latest.Count-seen):]
		for _, repository := range slices.Compact(slices.Sorted(slices.Values(missed))) {
			s.memory.forget(repository)
			err = errors.Join(err, one(repository))
		}
	}
	if err == nil {
		s.journal.changes = latest
	}
	return err
}
