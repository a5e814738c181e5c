package pkgmgr

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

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
