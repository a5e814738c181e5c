package pkgmgr

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// unmanagedSkills returns the skills in folders that the lock does not account
// for, those left from an earlier lock included: agents load them all the same.
func (w *workspace) unmanagedSkills(folders []string, isLocked func(name, item string) bool) ([]string, error) {
	var found []string
	for _, folder := range folders {
		items, err := w.unmanagedIn(folder, nil)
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

// itemsOf returns the fingerprint of everything that the records name.
func itemsOf(records ...scope.Record) map[string]string {
	items := map[string]string{}
	for _, record := range records {
		for _, installed := range record.Skills {
			maps.Copy(items, installed.Items)
		}
	}
	return items
}

// unmanagedIn returns the names in a folder that are not among the managed.
func (w *workspace) unmanagedIn(folder string, managed map[string]string) ([]string, error) {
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
	return slices.DeleteFunc(names, func(name string) bool { return managed[name] != "" }), nil
}

// isRecorded reports whether skillpm installed a skill's folder.
func (w *workspace) isRecorded(item string) bool {
	return w.record.Skills[path.Base(item)].Items[item] != ""
}
