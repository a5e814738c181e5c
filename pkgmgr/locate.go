package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// errGone is in the chain of the error for a locked skill that its source has dropped.
var errGone = errors.New("is no longer in")

// locate finds the skill that a line of skills.yaml means: the one that is
// locked, else the one at its path, else the only one there is, else the one
// with its name.
func (w *workspace) locate(ctx context.Context, m *member) error {
	spec, from, err := w.open(ctx, m.spec)
	if err != nil {
		return err
	}
	at, isLocked := spec.Path, m.locked != nil && !m.locked.Local && m.admits(*m.locked)
	if isLocked {
		at = m.locked.Path
	}
	if (isLocked || spec.Skill == "") && from.Has(at) {
		m.chosen = &candidate{Listing: source.Listing{Path: at}, spec: spec, from: from}
		return nil
	}
	if isLocked {
		return w.relocate(ctx, m, spec, from)
	}
	chosen, _, err := w.choose(ctx, spec, Selection{})
	if fault.KindOf(err) == fault.Misused && spec.Skill == "" {
		chosen, _, err = w.choose(ctx, spec, Selection{Skills: []string{m.name}})
	}
	if err == nil {
		m.chosen = &chosen[0]
	}
	return err
}

// relocate looks, by name, for a skill that is not where it was locked, so that
// no other skill takes its place. It goes no further than skills.yaml allows.
func (w *workspace) relocate(ctx context.Context, m *member, spec source.Spec, from source.Source) error {
	listed, err := from.Skills(ctx, "")
	if err != nil {
		return err
	}
	names := []string{cmp.Or(spec.Skill, m.name), path.Base(m.locked.Path)}
	listed = slices.DeleteFunc(listed, func(l source.Listing) bool { return l.PassedOver != "" || !slices.Contains(names, l.Name) })
	gone := fault.New("%s %w %s", m.name, errGone, spec)
	if len(listed) == 0 {
		return gone.Hint("it stays as it is locked, until you run `skillpm remove %s%s`", m.name, w.scope.Flag())
	}
	moved, entry := preferOffered(listed)[0], *m.locked
	if entry.Path = moved.Path; !m.admits(entry) {
		return gone.Hint("it is now at %s; correct its path in %s, and run `skillpm install%s`", cmp.Or(moved.Path, "the root"), lockfile.WantsName, w.scope.Flag())
	}
	m.chosen = &candidate{Listing: moved, spec: spec, from: from}
	return nil
}
