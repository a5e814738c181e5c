package txn

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/skill"
)

const workFolder = "work"

func slotPath(home string, slot int, side string) string {
	return filepath.Join(home, workFolder, strconv.Itoa(slot)+"."+side)
}

// homeOf returns a state folder from which a rename can reach target. It is
// the scope's own unless target is on another disk. Then it is beside the folder
// that agents load from, or in it if that folder is itself a mount.
func (t *Txn) homeOf(target string) string {
	parent := filepath.Dir(target)
	if home, ok := t.homes[parent]; ok {
		return home
	}
	home, near := t.State, parent
	for !exists(near) && near != filepath.Dir(near) {
		near = filepath.Dir(near)
	}
	if !sameDisk(t.State, near) {
		isLoaded := slices.Contains([]string{"skills", "commands", "agents"}, filepath.Base(near))
		if above := filepath.Dir(near); isLoaded && sameDisk(above, near) {
			near = above
		}
		home = filepath.Join(near, skill.StateFolder)
	}
	t.homes[parent] = home
	return home
}

// prepare gives home an empty work folder, once. A crash from here to the
// journal leaves only that folder, which the next transaction to use it empties.
func (t *Txn) prepare(home string) error {
	if t.prepared[home] {
		return nil
	}
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	if err := refuseLinks(home); err != nil {
		return err
	}
	work := filepath.Join(home, workFolder)
	if err := errors.Join(hideFromGit(home), removeAll(work)); err != nil {
		return err
	}
	t.prepared[home] = true
	return os.Mkdir(work, 0o777)
}

// clearWork cannot fail, since by now the outcome is settled. Whatever stays is
// reported by the next transaction that needs the folder.
func (t *Txn) clearWork() {
	for home := range t.prepared {
		_ = removeAll(filepath.Join(home, workFolder))
		if home != t.State {
			removeIfUnused(home)
		}
	}
	clear(t.prepared)
}

// removeAll also removes folders that were made read-only.
func removeAll(dir string) error {
	if robustio.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return robustio.RemoveAll(dir)
}
