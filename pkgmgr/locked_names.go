package pkgmgr

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// LockedNames returns the sorted names of the skills in a scope's lock. It
// reads nothing else, so it is quick enough for a shell's completion.
func (m *Manager) LockedNames(choice scope.Choice) ([]string, error) {
	place, err := scope.Locate(choice, m.Dir, m.Config.Dir)
	if err != nil {
		return nil, err
	}
	path, err := place.Follow(lockfile.LockName)
	if err != nil {
		return nil, err
	}
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lock, err := lockfile.ParseLock(path, data)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(lock.Skills)), nil
}
