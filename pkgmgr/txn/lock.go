package txn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	lockFile   = "lock"
	ignoreFile = ".gitignore"
	retryEvery = 10 * time.Millisecond
	// maxAttempts tells a race for the state folder from a place where it can
	// never be made.
	maxAttempts = 1000
)

// lock is the system's lock on a file, so it ends with its process.
type lock struct {
	*flock.Flock
	state string
	made  []string // folders made to hold it, deepest first
}

func acquire(ctx context.Context, state string, waiting func()) (*lock, error) {
	l := &lock{state: state}
	for dir := filepath.Dir(state); !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		l.made = append(l.made, dir)
	}
	for attempt := 0; ; attempt++ {
		if err := refuseLinks(state); err != nil {
			return nil, err
		}
		err := os.MkdirAll(state, 0o777)
		if err == nil {
			l.Flock = flock.New(filepath.Join(state, lockFile), flock.SetPermissions(0o666))
			err = wait(ctx, l.TryLock, waiting)
		}
		// The holder before may have removed an unused state folder, lock and
		// all. A lock on a file that is gone keeps nobody out.
		switch {
		case err == nil && l.isCurrent():
			if err := hideFromGit(state); err != nil {
				return nil, errors.Join(err, l.release())
			}
			return l, nil
		case err == nil:
			_ = l.Unlock()
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) || attempt >= maxAttempts:
			return nil, fmt.Errorf("cannot lock the scope: %w", err)
		}
	}
}

func wait(ctx context.Context, try func() (bool, error), waiting func()) error {
	for {
		if locked, err := try(); locked || err != nil {
			return err
		}
		if waiting != nil {
			waiting()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

func (l *lock) isCurrent() bool {
	held, heldErr := l.Stat()
	named, namedErr := os.Stat(l.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// release unlocks. A command that fails in a new project leaves no trace.
func (l *lock) release() error {
	removeIfUnused(l.state)
	err := l.Unlock()
	if !removesOpenFiles {
		removeIfUnused(l.state) // fails, as it should, if another command has the lock open
	}
	for _, dir := range l.made {
		_ = os.Remove(dir) // only if empty
	}
	return err
}

// Share waits until no command is changing the scope, and keeps it so until
// release is called. It writes nothing.
func Share(ctx context.Context, state string, waiting func()) (release func() error, err error) {
	if err := refuseLinks(state); err != nil {
		return nil, err
	}
	shared := flock.New(filepath.Join(state, lockFile), flock.SetFlag(os.O_RDONLY))
	if err := wait(ctx, shared.TryRLock, waiting); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot lock the scope: %w", err)
	}
	return shared.Unlock, nil
}

func removeIfUnused(state string) {
	entries, err := os.ReadDir(state)
	if err != nil {
		return
	}
	for _, entry := range entries {
		if entry.Name() != lockFile && entry.Name() != ignoreFile {
			return
		}
	}
	// The lock goes last: from then on the folder may be another command's.
	for _, name := range []string{ignoreFile, lockFile, "."} {
		_ = os.Remove(filepath.Join(state, name))
	}
}

func hideFromGit(state string) error {
	path := filepath.Join(state, ignoreFile)
	if info, err := os.Lstat(path); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(path, []byte("*\n"), 0o666)
}

// refuseLinks makes sure that a state folder which came with a clone does not
// lead somewhere else.
func refuseLinks(state string) error {
	if err := refuseLink(state); err != nil {
		return err
	}
	entries, _ := os.ReadDir(state)
	for _, entry := range entries {
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return refuseLink(filepath.Join(state, entry.Name()))
		}
	}
	return nil
}

func refuseLink(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.IsDir() {
		return fault.Refuse("%s is a link or a file that skillpm did not make", path).Hint("delete it")
	}
	return nil
}
