package pkgmgr

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry/vet"
)

// member returns the member of that name, making it on first use.
func (p *planner) member(name string) *member {
	m := p.members[name]
	if m == nil {
		m = &member{name: name, focus: p.focusAll, refresh: p.refreshAll}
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
	if !p.lock.Merged && p.followLock(roots) {
		return nil
	}
	if p.Locked {
		return p.outOfDate("its dependencies are not the ones wanted")
	}
	return p.resolve(ctx, roots)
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
		if rival, ok := p.lock.Rivals[name]; ok && !m.admits(*m.locked) && m.admits(rival) {
			m.locked, p.lock.Skills[name] = &rival, rival
		}
		if m.pinned = m.locked != nil && m.admits(*m.locked); m.pinned {
			m.entry = *m.locked
		} else if m.focus = true; p.Locked {
			return nil, p.outOfDate("it does not have " + name + " as wanted")
		}
		roots = append(roots, m)
	}
	return roots, nil
}

func (w *workspace) outOfDate(how string) error {
	return fault.Refuse("%s does not match %s: %s", lockfile.LockName, lockfile.WantsName, how).
		Hint("run `skillpm install%s` without --locked, and commit the lock", w.scope.Flag())
}

// fetchTogether asks each git repository for all the skills that will be read
// from it, at once. A skill whose commit has not moved needs no reading.
func (p *planner) fetchTogether(ctx context.Context, members []*member) error {
	members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.spec.Kind != source.Git || m.from != nil })
	err := each(ctx, p.Manager, "Fetching", networkWorkers, members, func(ctx context.Context, m *member) error {
		err := p.mayContact(m.spec)
		if err == nil && m.pinned {
			var unmoved bool
			unmoved, err = p.fetcher.Unmoved(ctx, m.spec, m.entry)
			m.refresh = !unmoved
		}
		if err == nil && (!m.pinned || m.refresh) {
			err = p.locate(ctx, m)
		}
		return about(m.name, err)
	})
	if err != nil {
		return err
	}
	paths := map[source.Source][]string{}
	for _, m := range members {
		if m.from != nil {
			paths[m.from.from] = append(paths[m.from.from], m.from.Path)
		}
	}
	return each(ctx, p.Manager, "Fetching", networkWorkers, slices.Collect(maps.Keys(paths)), func(ctx context.Context, from source.Source) error {
		return from.Prepare(ctx, "", paths[from]...)
	})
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
		first = firstError(first, about(m.name, m.broken))
		p.plan.Skipped = append(p.plan.Skipped, Skipped{m.name, m.from.Path, m.broken.Error(), fault.HintOf(m.broken)})
		p.wants.Delete(m.name)
		delete(p.members, m.name)
		return true
	})
	if first != nil && !slices.ContainsFunc(roots, func(m *member) bool { return m.focus }) {
		return nil, first
	}
	return roots, nil
}

// followLock adds the roots' dependencies as the lock has them, and reports
// whether that will do. If so there is nothing to resolve.
func (p *planner) followLock(roots []*member) bool {
	reached := map[string]bool{}
	for _, m := range roots {
		if m.isRelease() && (!m.pinned || m.refresh) {
			return false
		}
		reached[m.name] = true
	}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		if m.loaded {
			m.entry.Dependencies = namesOfNeeds(m.needs)
		}
		for _, name := range m.entry.Dependencies {
			dependency := p.member(name)
			if reached[name] {
				continue
			}
			if dependency.locked == nil || dependency.locked.OCI == "" || dependency.refresh {
				return false
			}
			dependency.spec, dependency.entry, dependency.pinned = source.Pinned(*dependency.locked), *dependency.locked, true
			reached[name], queue = true, append(queue, dependency)
		}
	}
	if slices.ContainsFunc(roots, func(m *member) bool { return p.checkNeeds(m) != nil }) || p.movesADependency(roots) {
		return false
	}
	maps.DeleteFunc(p.members, func(name string, _ *member) bool { return !reached[name] })
	return true
}

// movesADependency reports whether a skill that others need has a new entry,
// which may no longer suit them.
func (p *planner) movesADependency(roots []*member) bool {
	needed := map[string]bool{}
	for _, m := range p.members {
		for _, name := range m.entry.Dependencies {
			needed[name] = needed[name] || !m.loaded
		}
	}
	return slices.ContainsFunc(roots, func(m *member) bool { return needed[m.name] && m.changesLock() })
}

func namesOfNeeds(needs []vet.Dependency) []string {
	var names []string
	for _, need := range needs {
		names = append(names, need.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkNeeds holds the lock to what a loaded member's own files ask for, so
// that a lock can neither slip in a dependency nor swap one.
func (p *planner) checkNeeds(m *member) error {
	if !m.loaded {
		return nil
	}
	refuse := func(format string, args ...any) error {
		return fault.Refuse(format, args...).Hint("resolve it again with `skillpm update %s%s`", m.name, p.scope.Flag())
	}
	if !slices.Equal(namesOfNeeds(m.needs), slices.Sorted(slices.Values(m.entry.Dependencies))) {
		return refuse("%s does not have the dependencies that the lock lists", m.name)
	}
	for _, need := range m.needs {
		dependency := p.members[need.Name]
		entry := p.entryOf(need.Name)
		promoted := m.entry.OCI != "" && entry.OCI == path.Join(path.Dir(m.entry.OCI), need.Name)
		if !p.isRoot(dependency) && entry.OCI != p.repositoryOf(need) && !promoted {
			return refuse("%s needs %s, and the lock has %s", m.name, p.repositoryOf(need), entry.OCI)
		}
		if entry.Version != "" && !inRange(need.Range, entry.Version) {
			return refuse("%s needs %s %s, and the lock has %s", m.name, need.Name, need.Range, entry.Version)
		}
	}
	return nil
}
