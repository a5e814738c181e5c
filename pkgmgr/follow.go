package pkgmgr

import (
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry/vet"
)

// This file takes dependencies from the lock, and holds the lock to the files.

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
		// It may be a pre-release, which skills.yaml asks for or once did.
		if entry.Version != "" && !fits(resolve.Range.Spans, need.Range, entry.Version) {
			return refuse("%s needs %s %s, and the lock has %s", m.name, need.Name, need.Range, entry.Version)
		}
	}
	return nil
}

// neededBy returns the skills that a lock says depend on name, in order.
func neededBy(lock *lockfile.Lock, name string) []string {
	var dependents []string
	for other, entry := range lock.Skills {
		if slices.Contains(entry.Dependencies, name) {
			dependents = append(dependents, other)
		}
	}
	slices.Sort(dependents)
	return dependents
}

// dependentsOf is neededBy, and then what depends on those, to any depth.
func dependentsOf(lock *lockfile.Lock, name string) []string {
	all := neededBy(lock, name)
	for i := 0; i < len(all); i++ { // It grows meanwhile.
		all = append(all, slices.DeleteFunc(neededBy(lock, all[i]), func(other string) bool { return slices.Contains(all, other) })...)
	}
	return all
}

// rootsOf returns the wanted skills that answer for a skill, in order: itself,
// or else those that bring it in.
func rootsOf(wants *lockfile.Wants, lock *lockfile.Lock, name string) (roots []string) {
	seen := map[string]bool{name: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if _, wanted := wants.Skills[queue[0]]; wanted {
			roots = append(roots, queue[0])
			continue
		}
		for _, dependent := range neededBy(lock, queue[0]) {
			if !seen[dependent] {
				seen[dependent], queue = true, append(queue, dependent)
			}
		}
	}
	slices.Sort(roots)
	return roots
}
