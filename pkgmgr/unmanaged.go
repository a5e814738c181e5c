package pkgmgr

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/skillpm/skillpm/skill"
)

// unmanagedSkills returns the skills in folders that the lock does not account
// for, those left from an earlier lock included: agents load them all the same.
func (w *workspace) unmanagedSkills(folders []string, isLocked func(name, item string) bool) ([]string, error) {
	var found []string
	for _, folder := range folders {
		items, err := w.namesIn(folder)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if !isLocked(path.Base(item), item) && w.holdsSkill(item) {
				found = append(found, item)
			}
		}
	}
	return found, nil
}

func (w *workspace) holdsSkill(name string) bool {
	file, err := w.scope.Follow(name + "/" + skill.DocumentFile)
	if err == nil {
		_, err = os.Stat(file)
	}
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// namesIn returns the name of each thing in one of the scope's folders.
func (w *workspace) namesIn(folder string) ([]string, error) {
	path, err := w.scope.Folder(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, folder+"/"+entry.Name())
	}
	return names, nil
}

// isRecorded reports whether skillpm installed a skill's folder.
func (w *workspace) isRecorded(item string) bool {
	return w.record.Skills[path.Base(item)].Items[item] != ""
}
