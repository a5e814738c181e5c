package pkgmgr

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// recallLocked adds to a move's past what the outgoing lock entry installs, if
// the record does not already say.
func (p *planner) recallLocked(ctx context.Context, mv *move) {
	entry, wasLocked := p.lock.Skills[mv.name]
	if _, changesLock := p.stakes(mv); !wasLocked || !changesLock || p.record.Skills[mv.name].Basis == p.basis(entry, p.lock) {
		return
	}
	// Without its files, the content hash still vouches for its folders.
	known := scope.Installed{Pin: entry, Content: entry.Content, Items: map[string]string{}}
	var copies []occupant
	for _, name := range slices.Concat(p.foldersOf(mv.name, true), p.foldersOf(mv.name, false), []string{mv.name + ".zip"}) {
		if found, err := p.look(name); err == nil && found.fingerprint != "" {
			known.Items[name], copies = entry.Content, append(copies, found)
		}
	}
	old := p.outgoing[mv.name]
	if old == nil {
		old = p.lockedMember(mv.name)
	}
	loaded := (copies != nil || entry.Hooks != "") && p.load(ctx, old, false) == nil
	if loaded {
		known = p.scope.Copies(old.installed)
	}
	mv.past = append(mv.past, known)
	if loaded && old.entry.Hooks == entry.Hooks {
		return
	}
	// The source is gone, or is a folder that has moved on from the lock.
	for _, found := range copies {
		if parts, ok := p.recallParts(mv.name, entry, found); ok {
			maps.DeleteFunc(parts.Items, func(name, _ string) bool {
				return p.scope.IsOriginal(name, old.sourceFolder())
			})
			mv.past = append(mv.past, parts)
			return
		}
	}
}

// passedOver returns what a skill that was not loaded has on disk, where a clone
// or a pull may have left the record behind.
func (p *planner) passedOver(m *member) (scope.Installed, bool) {
	if m != nil && !m.loaded && (m.entry.Local || m.installed.Basis != p.basis(m.entry, p.next)) {
		for _, name := range slices.Concat(p.foldersOf(m.name, true), p.foldersOf(m.name, false)) {
			found, _ := p.look(name) // what cannot be read tells nothing
			if parts, ok := p.recallParts(m.name, m.entry, found); ok {
				return parts, true
			}
		}
	}
	return scope.Installed{}, false
}

// recallParts returns the commands, subagents and hooks that an installed folder
// came with, if the lock bears it out. It does not vouch for the folder itself.
func (w *workspace) recallParts(name string, entry lockfile.Entry, found occupant) (parts scope.Installed, ok bool) {
	tree := found.tree(name)
	if tree == nil {
		return parts, false
	}
	m := w.pinnedMember(name, entry)
	files, err := (&site{workspace: w, member: m, found: map[string]occupant{}}).build(tree)
	if err != nil || files.HookDigest != entry.Hooks {
		return parts, false
	}
	for _, folder := range w.foldersOf(name, tree.Has(skill.DocumentFile)) {
		delete(m.installed.Items, folder)
	}
	return m.installed, true
}
