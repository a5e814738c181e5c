package txn

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
)

// Interrupted reports whether the scope with this state folder is part-way
// through a commit. Ask while holding its lock.
func Interrupted(state string) bool { return exists(filepath.Join(state, journalFile)) }

func (t *Txn) recover() error {
	if exists(filepath.Join(t.State, workFolder)) {
		t.prepared[t.State] = true
	}
	path := filepath.Join(t.State, journalFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.clearWork()
		return nil
	}
	t.unsettled = true
	// A power cut can empty a journal that was not worth flushing. Everything
	// that it named can be fetched again.
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &t.journal)
	}
	if err == nil {
		err = t.rollBack()
	}
	if err != nil {
		return fault.New("cannot undo an interrupted command: %w", err).
			Hint("correct that and run the command again; if %s came with a clone of the project, delete it", path)
	}
	t.Recovered = true
	return nil
}

// rollBack undoes the journal's changes, last first. It goes by what is on
// disk, so it can itself be interrupted and run again.
func (t *Txn) rollBack() error {
	for _, change := range slices.Backward(t.journal.Changes) {
		s, err := t.swapFor(change)
		if err != nil {
			return err
		}
		home := t.homeOf(s.target)
		if err := errors.Join(refuseLinks(home), refuseLink(filepath.Dir(s.backup))); err != nil {
			return err
		}
		t.prepared[home] = true
		if err := t.undo(s); err != nil {
			return err
		}
	}
	return t.settle()
}

// undo puts the old thing back. If the user has edited the new one since, it
// stays where it is, and the old one becomes a backup.
func (t *Txn) undo(s swap) error {
	present, err := Fingerprint(s.target)
	if err != nil {
		return err
	}
	if exists(s.backup) {
		s.old = s.backup // an earlier rollback got this far, and told nobody
	}
	hadOld := exists(s.old)
	if present != "" && present == s.After && !exists(s.staged) && (hadOld || s.Before == "") {
		// One file lands on another, so that settings.json is never absent.
		if !isFile(s.target) || !isFile(s.old) {
			if err := t.rename(s.target, s.staged); err != nil {
				return err
			}
		}
		present = ""
	}
	if !hadOld {
		return nil
	}
	if present == "" {
		if err := t.rename(s.old, s.target); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(s.backup)) // if it was made, it is now empty
		return nil
	}
	if old, err := Fingerprint(s.old); err != nil || old == present {
		return err
	}
	t.Backups = append(t.Backups, Backup{s.target, s.backup})
	if s.old == s.backup {
		return nil
	}
	return t.rename(s.old, s.backup)
}
