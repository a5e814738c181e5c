package txn

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	journalFile   = "journal.json"
	backupsFolder = "backups"
)

type journal struct {
	Started  int64    `json:"started"` // Unix nanoseconds; names the backups
	Changes  []Change `json:"changes"`
	precious bool
}

// swap is a Change with its three places.
type swap struct {
	Change
	target, staged, old string
	backup              string // where old goes if it must be kept
}

func (t *Txn) swapFor(change Change) (swap, error) {
	target, err := t.Locate(change.Name)
	if err != nil {
		return swap{}, err
	}
	home := t.homeOf(target)
	stamp := time.Unix(0, t.journal.Started).UTC().Format("20060102-150405.000")
	s := swap{
		Change: change,
		target: target,
		staged: slotPath(home, change.Slot, "new"),
		old:    slotPath(home, change.Slot, "old"),
		backup: filepath.Join(home, backupsFolder, stamp+"-"+strconv.Itoa(change.Slot), filepath.Base(target)),
	}
	if change.Keep {
		// Never in the work folder, which a crash could leave to be emptied.
		s.old = s.backup
	}
	return s, nil
}

// Empty reports whether there is nothing to commit.
func (t *Txn) Empty() bool { return len(t.journal.Changes) == 0 }

// Commit makes every change, or none.
func (t *Txn) Commit() error {
	if t.Empty() {
		return nil
	}
	if err := t.writeJournal(); err != nil {
		return err
	}
	t.unsettled = true
	var kept []Backup
	for _, change := range t.journal.Changes {
		s, err := t.swapFor(change)
		if err == nil {
			err = t.apply(s)
		}
		if err != nil {
			return errors.Join(err, t.rollBack())
		}
		if s.Keep {
			kept = append(kept, Backup{s.target, s.old})
		}
	}
	if err := t.settle(); err != nil {
		return err
	}
	t.Backups = append(t.Backups, kept...)
	return nil
}

func (t *Txn) writeJournal() error {
	t.journal.Started = time.Now().UnixNano()
	data, err := json.Marshal(t.journal)
	if err != nil {
		return err
	}
	if err := t.prepare(t.State); err != nil {
		return err
	}
	t.step()
	draft, path := filepath.Join(t.State, workFolder, journalFile), filepath.Join(t.State, journalFile)
	precious := t.journal.precious || slices.ContainsFunc(t.journal.Changes, func(c Change) bool { return c.Keep })
	if err := writeLike(path, draft, data, Durability(precious)); err != nil {
		return err
	}
	return t.rename(draft, path)
}

// settle deletes the journal, which makes the present state the true one.
func (t *Txn) settle() error {
	t.step()
	if err := os.Remove(filepath.Join(t.State, journalFile)); err != nil {
		return err
	}
	t.unsettled, t.journal = false, journal{}
	t.step()
	t.clearWork()
	return nil
}

// apply moves the old thing aside and the new one in. A crash between the two
// leaves a skill absent, never half there.
func (t *Txn) apply(s swap) error {
	var err error
	if s.Before == "" {
		err = s.expectAt(s.target)
	} else {
		err = t.moveAside(s)
	}
	if err == nil && s.After != "" {
		err = t.rename(s.staged, s.target)
	}
	if err == nil && s.Before != "" {
		// Only now is it out of an editor's reach, so this look is the last word.
		err = s.expectAt(s.old)
	}
	return err
}

// expectAt checks that path holds what the change was planned against.
func (s swap) expectAt(path string) error {
	found, err := Fingerprint(path)
	if err == nil && found != s.Before {
		return s.changed()
	}
	return err
}

func (s swap) changed() error {
	return fault.Refuse("%s changed while skillpm was working", s.target).Hint("run the command again")
}

func (t *Txn) moveAside(s swap) error {
	// A hard link keeps a file such as settings.json in place until its
	// replacement lands on it.
	if s.After != "" && !s.Keep && isFile(s.target) && isFile(s.staged) {
		if t.step(); os.Link(s.target, s.old) == nil {
			return nil
		}
	}
	err := t.rename(s.target, s.old)
	if errors.Is(err, fs.ErrNotExist) {
		return s.changed()
	}
	if errors.Is(err, syscall.EXDEV) {
		return fault.New("%w", err).Hint("a folder from a container's image cannot be renamed; move it away with mv, and run the command again")
	}
	return err
}

func (t *Txn) rename(from, to string) error {
	t.step()
	if parent := filepath.Dir(to); !exists(parent) {
		if err := os.MkdirAll(parent, 0o777); err != nil {
			return err
		}
	}
	err := robustio.Rename(from, to)
	if err == nil {
		return nil
	}
	failure := fault.New("cannot move %s to %s: %w", from, to, errors.Unwrap(err))
	if !removesOpenFiles {
		return failure.Hint("close any editor or terminal that is using it, and run the command again")
	}
	return failure
}

func (t *Txn) step() {
	if t.Step != nil {
		t.Step()
	}
}
