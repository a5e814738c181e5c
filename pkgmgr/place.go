package pkgmgr

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
)

// This file keeps the promise that nothing of the user's is lost. Something on
// disk is replaced or deleted only if it is exactly what skillpm installed.

// A move takes one name from what it was to what it will be.
type move struct {
	name string
	next *member // nil if the skill goes
	// past holds what skillpm may have put there: by the record, and by the
	// lock if the record does not follow it, as after a clone or a pull.
	past     []scope.Installed
	obsolete []item // of the past, and not of next

	changes   []txn.Change
	conflicts []Conflict
}

// place adds to the transaction what each skill needs written or deleted.
func (p *planner) place(ctx context.Context) (placement, error) {
	moves, err := p.moves(ctx)
	if err != nil {
		return placement{}, err
	}
	owners := map[string][]scope.Installed{} // an item may pass from one skill to another
	for _, mv := range moves {
		for _, past := range mv.past {
			for name := range past.Items {
				owners[name] = append(owners[name], past)
			}
		}
	}
	for _, mv := range moves {
		mv.changes, mv.conflicts = p.changesOf(ctx, mv, owners)
		if _, changesLock := p.stakes(mv); changesLock && !p.Force {
			p.blocking = append(p.blocking, mv.conflicts...)
		}
	}
	if err := p.refuseConflicts(p.blocking); err != nil {
		return placement{}, err
	}
	placed := placement{record: scope.Record{Skills: map[string]scope.Installed{}, Hooks: p.record.Hooks}, held: map[string]bool{}}
	for _, mv := range moves {
		if focus, _ := p.stakes(mv); len(mv.conflicts) > 0 && (!focus || !p.Force) {
			p.hold(mv, focus, &placed)
		} else if err := p.accept(mv, &placed); err != nil {
			return placement{}, err
		}
	}
	return placed, nil
}

// stakes says whether the command is about a skill, and changes its entry.
func (p *planner) stakes(mv *move) (focus, changesLock bool) {
	if mv.next != nil {
		return mv.next.focus || mv.next.changesLock(), mv.next.changesLock()
	}
	_, wasLocked := p.lock.Skills[mv.name]
	_, named := p.outgoing[mv.name]
	return wasLocked || named || p.focusAll, wasLocked
}

// moves lists every name that the scope had or will have.
func (p *planner) moves(ctx context.Context) ([]*move, error) {
	names := slices.Concat(slices.Collect(maps.Keys(p.members)), slices.Collect(maps.Keys(p.lock.Skills)), slices.Collect(maps.Keys(p.record.Skills)))
	slices.Sort(names)
	var moves, unsettled []*move
	for _, name := range slices.Compact(names) {
		mv := &move{name: name, next: p.members[name]}
		if recorded, ok := p.record.Skills[name]; ok {
			mv.past = append(mv.past, recorded)
		}
		if moves = append(moves, mv); mv.next == nil || mv.next.loaded && (mv.past != nil || mv.next.locked != nil && mv.next.changesLock()) {
			unsettled = append(unsettled, mv)
		}
	}
	claimed, err := p.claims()
	if err != nil {
		return nil, err
	}
	return moves, each(ctx, p.Manager, "Comparing", networkWorkers, unsettled, func(ctx context.Context, mv *move) error {
		for i, past := range mv.past {
			mv.past[i] = p.scope.Copies(past)
		}
		p.recallLocked(ctx, mv)
		return about(mv.name, p.findObsolete(mv, claimed))
	})
}

// A claim is an item that the scope will have.
type claim struct{ owner, path string }

// claims returns every claim by its real path, folded as macOS or Windows would.
func (p *planner) claims() (map[string]claim, error) {
	claimed := map[string]claim{}
	for _, m := range p.sorted() {
		for name := range m.installed.Items {
			path, err := p.scope.Path(name)
			if err != nil {
				return nil, err
			}
			folded := skill.Fold(path)
			if other, taken := claimed[folded]; taken && other.owner != m.name {
				return nil, fault.Refuse("%s and %s both install %s", other.owner, m.name, p.describe(name)).Hint("remove one of them")
			}
			claimed[folded] = claim{m.name, path}
		}
	}
	return claimed, nil
}

// covers reports whether path, which folds to the claim's, is the same place on this disk.
func (c claim) covers(path string) bool {
	if c.path == path || c.path == "" {
		return c.path == path
	}
	claimed, _ := os.Lstat(c.path)
	other, _ := os.Lstat(path)
	return os.SameFile(claimed, other)
}

func (p *planner) findObsolete(mv *move, claimed map[string]claim) error {
	seen := map[string]bool{}
	for _, past := range mv.past {
		for _, name := range past.ItemNames() {
			path, err := p.scope.Path(name)
			if err != nil {
				return err
			}
			if claimed[skill.Fold(path)].covers(path) || seen[path] {
				continue
			}
			seen[path] = true
			found, err := p.look(name)
			if err != nil {
				return err
			}
			if found.fingerprint != "" {
				mv.obsolete = append(mv.obsolete, item{name: name, found: found})
			}
		}
	}
	return nil
}

// changesOf returns the writes that a move needs. Each that would take away
// something of the user's keeps a backup, and is also a conflict.
func (p *planner) changesOf(ctx context.Context, mv *move, owners map[string][]scope.Installed) (changes []txn.Change, conflicts []Conflict) {
	items := mv.obsolete
	if mv.next != nil {
		items = slices.Concat(items, mv.next.items)
	}
	for _, it := range items {
		if it.inPlace {
			continue
		}
		change := txn.Change{Name: it.name, Before: it.found.fingerprint, After: it.content, Slot: it.slot}
		pasts := owners[it.name]
		if m := mv.next; m != nil && m.pinned && it.content != "" {
			pasts = append(slices.Clone(pasts), m.installed) // a clone may have brought it
		}
		if change.Keep = !it.isOurs(pasts) && !p.isCommittedCopy(ctx, cmp.Or(mv.next, p.outgoing[mv.name]), it); change.Keep {
			conflicts = append(conflicts, p.conflict(mv.name, it, pasts))
		}
		changes = append(changes, change)
	}
	return changes, conflicts
}

func (it item) isOurs(pasts []scope.Installed) bool {
	if it.found.fingerprint == "" || it.found.files != nil && len(it.found.files) == 0 && !it.found.isLink() {
		return true // nothing, or a folder with nothing but litter
	}
	return slices.ContainsFunc(pasts, func(past scope.Installed) bool {
		content, ok := past.Items[it.name]
		dangles := it.found.content == ""
		return ok && (dangles || it.found.content == content || it.found.isWithLF(content, past.Files))
	})
}

// conflict names the files that differ from whichever past is the closest.
func (p *planner) conflict(name string, it item, pasts []scope.Installed) Conflict {
	conflict := Conflict{Skill: name, Path: p.describe(it.name), Edited: len(pasts) > 0}
	for _, past := range pasts {
		if it.found.files == nil || past.Files == nil {
			continue
		}
		if files := it.found.files.Differences(past.Files); conflict.Files == nil || len(files) < len(conflict.Files) {
			conflict.Files = files
		}
	}
	return conflict
}

// hold leaves a skill, and what the record says of it, as they are.
func (p *planner) hold(mv *move, focus bool, placed *placement) {
	placed.held[mv.name] = true
	if recorded, ok := p.record.Skills[mv.name]; ok {
		placed.record.Skills[mv.name] = recorded
		placed.hadHooks = append(placed.hadHooks, recorded.Hooks...)
	}
	switch {
	case slices.ContainsFunc(p.plan.Held, func(c Conflict) bool { return c.Skill == mv.name }): // by an earlier plan
	case focus:
		p.plan.Held = append(p.plan.Held, mv.conflicts...)
	default:
		for _, conflict := range mv.conflicts {
			p.plan.Warnings = append(p.plan.Warnings, conflict.String())
		}
	}
}

func (p *planner) accept(mv *move, placed *placement) error {
	for _, change := range mv.changes {
		if p.txn == nil {
			break
		}
		if err := p.txn.Add(change); err != nil {
			return err
		}
	}
	for _, past := range mv.past {
		placed.hadHooks = append(placed.hadHooks, past.Hooks...)
	}
	if m := mv.next; m != nil {
		if m.loaded {
			m.installed.Pin, m.installed.Basis = m.entry, p.basis(m.entry, p.next)
		}
		if m.installed.Basis != "" {
			placed.record.Skills[m.name] = m.installed
		}
		if m.pinned { // settings.json may have come with the clone
			placed.hadHooks = append(placed.hadHooks, m.installed.Hooks...)
		}
	}
	p.tell(mv)
	return nil
}
