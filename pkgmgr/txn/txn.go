// Package txn changes a set of files and folders all at once or not at all.
//
// Every change to a scope passes through it:
//
//  1. Begin takes the scope's lock, and undoes what a crashed command left.
//  2. New files and folders are built in a work folder that no agent reads.
//  3. Commit writes a journal, swaps each into place by renaming, and deletes
//     the journal. That deletion is the moment at which the change happened.
//
// While a journal exists, the old state is the true one. An error and a crash
// are therefore handled by the same code, which rolls back, and nothing staged
// ever has to be trusted after a power cut.
//
// Each change says what it expects to replace. If something else is there,
// someone has edited it meanwhile, and the transaction stops.
package txn

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/skillpm/skillpm/skill"
)

// Options says where a transaction works.
type Options struct {
	// State is the folder for the lock, the journal, staging and backups.
	State string
	// Locate returns the path of the thing with a given name, or refuses a
	// name that is not the scope's to change. A journal holds only names, so
	// one that came with a cloned project can reach nothing else.
	Locate func(name string) (string, error)
	// Waiting, if set, is called when another command holds the lock.
	Waiting func()
	// Step, if set, is called before each write of a commit or a rollback.
	Step func()
}

// Txn is one transaction. Stage and Add may be called from many goroutines.
type Txn struct {
	Options
	// Recovered reports that Begin undid an interrupted transaction.
	Recovered bool
	// Backups lists what has been moved aside rather than deleted.
	Backups []Backup

	lock      *lock
	mu        sync.Mutex
	journal   journal
	slots     int
	homes     map[string]string // a target's parent → the state folder on its disk
	prepared  map[string]bool   // state folders with a fresh work folder
	unsettled bool              // a journal is on disk, and needs the work folders
}

// Backup says where something of the user's now is.
type Backup struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Change replaces, creates or deletes one file or folder.
type Change struct {
	Name string `json:"name"`
	// Before and After are fingerprints, with "" for nothing.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Slot holds what After describes. A deletion has none.
	Slot int `json:"slot"`
	// Keep moves what is replaced to a backup.
	Keep bool `json:"keep,omitempty"`
}

// Begin waits for the scope's lock, and rolls back any interrupted commit.
func Begin(ctx context.Context, options Options) (*Txn, error) {
	held, err := acquire(ctx, options.State, options.Waiting)
	if err != nil {
		return nil, err
	}
	t := &Txn{Options: options, lock: held, homes: map[string]string{}, prepared: map[string]bool{}}
	if err := t.recover(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close discards what was staged and not committed, and releases the lock.
func (t *Txn) Close() error {
	if t.lock == nil {
		return nil
	}
	if !t.unsettled {
		t.clearWork()
	}
	err := t.lock.release()
	t.lock = nil
	return err
}

// Stage returns a slot, and the path at which to build a replacement for name.
func (t *Txn) Stage(name string) (slot int, path string, err error) {
	target, err := t.Locate(name)
	if err != nil {
		return 0, "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	home := t.homeOf(target)
	if err := t.prepare(home); err != nil {
		return 0, "", err
	}
	t.slots++
	return t.slots, slotPath(home, t.slots, "new"), nil
}

// Add makes a change part of the transaction.
func (t *Txn) Add(change Change) (err error) {
	if change.Slot == 0 {
		if change.Slot, _, err = t.Stage(change.Name); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.journal.Changes = append(t.journal.Changes, change)
	return nil
}

// Durability says whether a file is worth flushing to disk.
type Durability bool

const (
	// Derived files can be fetched or worked out again.
	Derived Durability = false
	// Precious files hold something of the user's.
	Precious Durability = true
)

// AddFile stages data as the new content of change.Name, or its deletion if
// data is nil. The file keeps the permissions that it has.
func (t *Txn) AddFile(change Change, data []byte, durability Durability) (err error) {
	if data != nil {
		var staged string
		if change.Slot, staged, err = t.Stage(change.Name); err != nil {
			return err
		}
		target, err := t.Locate(change.Name)
		if err != nil {
			return err
		}
		if err := writeLike(target, staged, data, durability); err != nil {
			return err
		}
		change.After = skill.Sum(data)
	}
	t.mu.Lock()
	t.journal.precious = t.journal.precious || durability == Precious
	t.mu.Unlock()
	return t.Add(change)
}

func writeLike(model, path string, data []byte, durability Durability) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if info, statErr := os.Lstat(model); statErr == nil && info.Mode().IsRegular() {
		err = f.Chmod(info.Mode().Perm())
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err == nil && durability == Precious {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
