package pkgmgr

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// This file turns sources into the lines of skills.yaml, and back.

func (w *workspace) registry() string { return cmp.Or(w.wants.Registry, w.Config.Registry) }

// specOf reads what skills.yaml wants under a name.
func (w *workspace) specOf(name string) (source.Spec, error) {
	want := w.wants.Skills[name]
	if isRange(want.Source) { // as npm and cargo would have it
		return source.Spec{}, fault.New("%s: %s: %s is a version, not a source", w.describe(lockfile.WantsName), name, want.Source).
			Hint("write %s@%s, with HOST/NAMESPACE/ before it unless `registry:` is set", name, want.Source)
	}
	spec, err := source.Parse(want.Source, source.Context{Dir: w.scope.Root, Registry: w.registry()})
	if err == nil {
		spec, err = spec.In(want.Path)
	}
	if err != nil {
		return spec, fmt.Errorf("%s: %s: %w", w.describe(lockfile.WantsName), name, err)
	}
	return spec, nil
}

// isRange reports whether text is a range of versions, and could not be a name.
func isRange(text string) bool {
	if strings.Contains(text, "/") || !strings.ContainsAny(text, ".^*<>=") {
		return false
	}
	_, err := resolve.ParseRange(text)
	return err == nil
}

// parseTyped reads a source that the user typed, which may be anywhere.
func (w *workspace) parseTyped(text string) (source.Spec, error) {
	spec, err := source.Parse(text, source.Context{Dir: w.Dir, Registry: w.registry(), Typed: true})
	if err != nil {
		return spec, err
	}
	if spec.IsLocal() {
		// The working folder may be reached through a link, as /tmp is on macOS.
		if spec.Location, err = scope.RealPath(spec.Location); err != nil {
			return spec, err
		}
	}
	return spec, w.grantReach(spec)
}

// grantReach notes that the user has chosen a source themselves.
func (w *workspace) grantReach(spec source.Spec) error {
	place, err := w.outside(spec)
	w.typed.add(place)
	return err
}

// setWant writes spec into skills.yaml, in its shortest spelling that means
// the same in every clone.
func (w *workspace) setWant(name string, spec source.Spec) {
	want := spec.Want()
	want.Allow = w.wants.Skills[name].Allow
	switch {
	case spec.IsLocal():
		want.Source = w.spellPath(spec.Location)
	case spec.Kind == source.Index && spec.Path == name:
		want.Path = ""
	case spec.Kind == source.OCI && w.wants.Registry != "":
		if bare, ok := strings.CutPrefix(want.Source, strings.TrimSuffix(w.wants.Registry, "/")+"/"); ok && !strings.Contains(bare, "/") {
			want.Source = bare
		}
	}
	w.wants.Set(name, want)
}

// spellPath makes a path in or beside the project relative, and keeps the
// user's name out of one in their home folder.
func (w *workspace) spellPath(location string) string {
	relative, err := filepath.Rel(w.scope.Root, location)
	relative = filepath.ToSlash(relative)
	switch inProject := w.scope.Project != "" && scope.Within(w.scope.Project, location); {
	case err != nil || w.scope.Kind == scope.Personal || !inProject && strings.HasPrefix(relative, "../../"):
		return filepath.ToSlash(w.scope.Display(location))
	case relative == "." || relative == ".." || strings.HasPrefix(relative, "../"):
		return relative
	}
	return "./" + relative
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
