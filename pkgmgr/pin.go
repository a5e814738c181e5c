package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// member returns the member of that name, making it on first use.
func (p *planner) member(name string) *member {
	m := p.members[name]
	if m == nil {
		m = &member{name: name, focus: p.focusAll && !p.spared[name], refresh: p.refreshAll && !p.spared[name]}
		if entry, ok := p.lock.Skills[name]; ok {
			m.locked = &entry
		}
		p.members[name] = m
	}
	return m
}

func (p *planner) entryOf(name string) lockfile.Entry {
	if m := p.members[name]; m != nil {
		return m.entry
	}
	return lockfile.Entry{}
}

func (p *planner) isRoot(m *member) bool {
	_, wanted := p.wants.Skills[m.name]
	return wanted
}

// sorted returns the members by name.
func (p *planner) sorted() []*member {
	members := make([]*member, 0, len(p.members))
	for _, name := range slices.Sorted(maps.Keys(p.members)) {
		members = append(members, p.members[name])
	}
	return members
}

// pin decides what every skill in the scope is to be. What the lock has stays,
// and costs no request, unless the wants rule it out or a refresh is asked for.
func (p *planner) pin(ctx context.Context) error {
	roots, err := p.pinRoots()
	if err != nil {
		return err
	}
	p.expectLocked()
	// Where there is no version to choose, only the files can tell what a
	// skill depends on.
	fixed := slices.DeleteFunc(slices.Clone(roots), func(m *member) bool {
		return m.isRelease() || m.pinned && !m.refresh && (!m.entry.Local || p.leavesAlone(m))
	})
	if err := p.fetchTogether(ctx, fixed); err != nil {
		return err
	}
	err = each(ctx, p.Manager, "Reading", networkWorkers, fixed, func(ctx context.Context, m *member) error {
		return about(m.name, p.pinFixed(ctx, m))
	})
	if err != nil {
		return err
	}
	if roots, err = p.dropBroken(roots); err != nil {
		return err
	}
	if p.lock.Merged || !p.followLock(roots) {
		if p.Locked {
			return p.outOfDate("its dependencies are not the ones wanted")
		}
		if err := p.resolve(ctx, roots); err != nil {
			return err
		}
	}
	for _, m := range roots {
		if m.unbounded {
			p.bound(m, m.entry.Version)
		}
	}
	return p.findDeleted(ctx)
}

// pinRoots gives each wanted skill its source, and its lock entry if that fits.
func (p *planner) pinRoots() (roots []*member, err error) {
	for _, name := range slices.Sorted(maps.Keys(p.wants.Skills)) {
		m := p.member(name)
		if m.spec.Kind == "" {
			if m.spec, err = p.specOf(name); err != nil {
				return nil, err
			}
		}
		p.settleRival(m)
		if m.pinned = m.locked != nil && m.admits(*m.locked); m.pinned {
			m.entry = *m.locked
		} else if m.focus = true; p.Locked {
			return nil, p.outOfDate("it does not have " + name + " as wanted")
		}
		roots = append(roots, m)
	}
	return roots, nil
}

// settleRival chooses between the two pins that a merge has left for a root.
func (p *planner) settleRival(m *member) {
	switch rival, ok := p.lock.Rivals[m.name]; {
	case !ok || !m.admits(rival):
	case !m.admits(*m.locked):
		m.locked, p.lock.Skills[m.name] = &rival, rival
	case rival.Version == m.locked.Version && rival.Content != m.locked.Content && !m.refresh:
		// Nothing in the lock tells which of two commits is the later.
		p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf("the merge pins %s at both %s and %s; the first is kept, and `skillpm update %[1]s%[4]s` takes the newest",
			m.name, shortID(*m.locked), shortID(rival), p.scope.Flag()))
	}
}

func (w *workspace) outOfDate(how string) error {
	return fault.Refuse("%s does not match %s: %s", lockfile.LockName, lockfile.WantsName, how).
		Hint("run `skillpm install%s` without --locked, and commit the lock", w.scope.Flag())
}

// fetchTogether finds each member in its source, and then asks each source for
// all the skills that will be read from it, at once.
func (p *planner) fetchTogether(ctx context.Context, members []*member) error {
	members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool {
		return m.spec.Kind == source.OCI || m.spec.Kind == source.Folder || m.chosen != nil
	})
	err := each(ctx, p.Manager, "Fetching", networkWorkers, members, func(ctx context.Context, m *member) error {
		return about(m.name, p.seek(ctx, m))
	})
	if err != nil {
		return err
	}
	paths := map[source.Source][]string{}
	for _, m := range members {
		if m.chosen != nil {
			paths[m.chosen.from] = append(paths[m.chosen.from], m.chosen.Path)
		}
	}
	return each(ctx, p.Manager, "Fetching", networkWorkers, slices.Collect(maps.Keys(paths)), func(ctx context.Context, from source.Source) error {
		return from.Prepare(ctx, "", paths[from]...)
	})
}

// seek locates a member, or calls off its refresh: because its commit has not
// moved, or because its source has dropped it, which need not stop the others.
func (p *planner) seek(ctx context.Context, m *member) error {
	if err := p.mayContact(m.spec); err != nil {
		return err
	}
	if m.pinned && m.spec.Kind == source.Git {
		if unmoved, err := p.fetcher.Unmoved(ctx, m.spec, m.entry); unmoved || err != nil {
			m.refresh = false
			return err
		}
	}
	err := p.locate(ctx, m)
	if errors.Is(err, errGone) {
		m.refresh, m.gone = false, err
		return nil
	}
	return err
}

// pinFixed reads a root that has no versions to choose from.
func (p *planner) pinFixed(ctx context.Context, m *member) error {
	wasPinned := m.pinned
	if m.pinned && !m.refresh && !m.entry.Local {
		return nil
	}
	m.pinned = m.pinned && m.entry.Local
	err := p.load(ctx, m, true)
	if _, bad := errors.AsType[*contentError](err); bad && m.optional && ctx.Err() == nil && !isSystemError(err) {
		m.broken = err
		return nil
	}
	// A commit that does not touch the skill is no reason to change the lock.
	if err == nil && wasPinned && m.entry.Git != "" && m.entry.Content == m.locked.Content && m.entry.Version == m.locked.Version {
		m.entry.Commit, m.entry.Path = m.locked.Commit, m.locked.Path
	}
	return err
}

// dropBroken takes the skills that cannot be installed back out of the wants.
func (p *planner) dropBroken(roots []*member) ([]*member, error) {
	var first error
	roots = slices.DeleteFunc(roots, func(m *member) bool {
		if m.broken == nil {
			if m.borrows && m.spec.Kind == source.Folder && m.spec.Path != "" && !m.pinned {
				p.setWant(m.name, m.spec) // its own folder would not be enough
			}
			return false
		}
		first = cmp.Or(first, about(m.name, m.broken))
		p.plan.Skipped = append(p.plan.Skipped, Skipped{m.name, m.chosen.Path, m.broken.Error(), fault.HintOf(m.broken)})
		p.wants.Delete(m.name)
		delete(p.members, m.name)
		return true
	})
	if first != nil && !slices.ContainsFunc(roots, func(m *member) bool { return m.focus }) {
		return nil, first
	}
	return roots, nil
}
