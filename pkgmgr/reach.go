package pkgmgr

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// This file keeps a cloned project from reading outside itself.

// grantReach notes that the user has chosen a source themselves.
func (w *workspace) grantReach(spec source.Spec) error {
	place, err := w.outside(spec)
	w.typed.add(place)
	return err
}

// outside returns the place that a source names on this machine beyond the
// project, or "".
func (w *workspace) outside(spec source.Spec) (string, error) {
	switch {
	case w.scope.Kind == scope.Personal:
		return "", nil
	case strings.HasPrefix(spec.Location, "file://"):
		return spec.Location, nil
	case !spec.IsLocal():
		return "", nil
	case !scope.Within(w.scope.Project, spec.Location):
		return spec.Location, nil // not even looked at: it could be a network share
	}
	resolved, err := scope.RealPath(spec.Location)
	if err != nil || scope.InProject(w.scope.Project, resolved) {
		return "", err
	}
	return resolved, nil
}

// checkReach refuses a source outside the project unless this user typed it,
// so that a cloned skills.yaml cannot copy their files into the project.
func (w *workspace) checkReach(spec source.Spec) error {
	place, err := w.outside(spec)
	if err != nil || place == "" || w.typed.has(place) {
		return err
	}
	return fault.Refuse("%s names %s, which is outside the project", lockfile.WantsName, place).
		Hint("if you want it read, name it yourself: skillpm install %s", spec.Location)
}

// mayContact asks both the policy and checkReach about a wanted source.
func (w *workspace) mayContact(spec source.Spec) error {
	return cmp.Or(w.releases.Policy.CheckPrefix(spec.Subject()), w.checkReach(spec))
}

const typedPathsFile = "typed-paths.txt"

// typedPaths is the places outside a project that the user has named as
// sources. The list is in their own configuration, where no clone can write.
type typedPaths struct {
	file         string
	once         sync.Once
	saved, added []string
}

func (t *typedPaths) has(place string) bool {
	t.once.Do(func() {
		data, _ := os.ReadFile(t.file) // unreadable means that nothing is allowed
		t.saved = strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	})
	return slices.ContainsFunc(slices.Concat(t.saved, t.added), func(typed string) bool {
		return typed == place || filepath.IsAbs(place) && scope.Within(typed, place)
	})
}

func (t *typedPaths) add(place string) {
	if place != "" && !t.has(place) {
		t.added = append(t.added, place)
	}
}

func (t *typedPaths) save() error {
	if len(t.added) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(t.file), 0o777); err != nil {
		return err
	}
	// Commands in other projects may be adding to it too.
	f, err := os.OpenFile(t.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strings.Join(t.added, "\n") + "\n")
	return errors.Join(err, f.Close())
}
