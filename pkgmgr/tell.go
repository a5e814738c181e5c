package pkgmgr

import (
	"slices"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/txn"
)

// tell adds a move to what the plan reports.
func (p *planner) tell(mv *move) {
	var past scope.Installed
	if len(mv.past) > 0 {
		past = mv.past[0]
	}
	m := mv.next
	if m == nil {
		if entry, wasLocked := p.lock.Skills[mv.name]; wasLocked || len(mv.changes) > 0 {
			gone := Skill{Name: mv.name, Revision: revisionOf(past.Pin)}
			if wasLocked {
				gone = p.skillOf(mv.name, entry, nil)
			}
			p.plan.Changes = append(p.plan.Changes, Change{Action: Removed, Skill: gone})
		}
		return
	}
	if m.vetted != nil && m.vetted.Yank != nil {
		p.plan.Warnings = append(p.plan.Warnings, m.name+" "+m.entry.Version+" has been yanked"+prefixed(": ", m.vetted.Yank.Yank.Reason))
	}
	if len(mv.changes) == 0 && !m.changesLock() {
		p.plan.Unchanged++
		return
	}
	change := Change{Action: Added, Skill: p.skillOf(m.name, m.entry, m.vetted), Upload: m.upload}
	switch replaces := slices.ContainsFunc(mv.changes, func(c txn.Change) bool { return c.Before != "" }); {
	case m.locked != nil && m.changesLock():
		change.Action, change.Previous = Updated, revisionOf(*m.locked)
	case replaces && (m.locked != nil || mv.past != nil):
		change.Action, change.Previous = Updated, revisionOf(past.Pin)
	case len(mv.changes) == 0:
		change.Action = Adopted
	}
	if change.Action == Updated && past.Files != nil {
		change.Files = compareFiles(past.Files, m.installed.Files)
	}
	for _, it := range m.items {
		if p.layout.Claude && !slices.Contains(p.foldersOf(m.name, true), it.name) {
			change.Extras = append(change.Extras, p.describe(it.name))
		}
	}
	for _, it := range mv.obsolete {
		change.Dropped = append(change.Dropped, p.describe(it.name))
	}
	p.plan.Changes = append(p.plan.Changes, change)
	for _, warning := range m.warnings {
		p.plan.Warnings = append(p.plan.Warnings, m.name+": "+warning)
	}
}
