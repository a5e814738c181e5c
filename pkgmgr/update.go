package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
)

// UpdateOptions says which skills to move, and how far.
type UpdateOptions struct {
	Options
	// Names are the skills to move. With none, all move.
	Names []string
	// Latest goes past the ranges in skills.yaml, and rewrites them.
	Latest bool
}

// Update plans to move skills to the newest that their sources offer.
func (m *Manager) Update(ctx context.Context, options UpdateOptions) (*Plan, error) {
	return m.planChange(ctx, options.Options, func(p *planner) error {
		if err := p.markForUpdate(options.Names); err != nil || !options.Latest {
			return err
		}
		return p.liftRanges(ctx)
	})
}

func (p *planner) markForUpdate(names []string) error {
	if err := p.requireWants(); err != nil {
		return err
	}
	p.othersMode, p.checkYanks, p.updating = resolve.Frozen, true, true
	p.focusAll, p.refreshAll = len(names) == 0, len(names) == 0
	for _, typed := range names {
		name, err := p.find(typed)
		if err != nil {
			return err
		}
		m := p.member(name)
		m.focus, m.refresh = !p.spared[name], !p.spared[name]
	}
	return nil
}

// planAround plans an update again without the skills whose edits stopped it,
// so that the others move all the same. If one of them is in the way even so,
// the skills that depend on it stay too.
func (p *planner) planAround(ctx context.Context, edit func(*planner) error) (*planner, error) {
	next := p.newPlanner(p.Options)
	next.plan.Held, next.spared = p.plan.Held, map[string]bool{}
	maps.Copy(next.spared, p.spared)
	for _, conflict := range p.blocking {
		if !p.spared[conflict.Skill] {
			next.spared[conflict.Skill], next.plan.Held = true, append(next.plan.Held, conflict)
			continue
		}
		for _, name := range slices.Concat(dependentsOf(p.lock, conflict.Skill), dependentsOf(p.next, conflict.Skill)) {
			next.spared[name] = true
		}
	}
	if len(next.spared) == len(p.spared) {
		return nil, p.refuseConflicts(p.blocking)
	}
	if err := p.read(); err != nil { // --latest has rewritten the wants
		return nil, err
	}
	if err := next.run(ctx, edit); next.blocking == nil {
		return next, err
	}
	return next.planAround(ctx, edit)
}

func (p *planner) liftRanges(ctx context.Context) (err error) {
	for name := range p.wants.Skills {
		m := p.member(name)
		if m.spec, err = p.specOf(name); err != nil {
			return err
		}
		switch {
		case !m.refresh || m.spec.Range == "":
		case m.isRelease():
			m.unbounded = true
		case m.spec.Kind == source.Git:
			if err := p.mayContact(m.spec); err != nil {
				return about(name, err)
			}
			newest, err := p.fetcher.NewestVersion(ctx, m.lifted())
			if err != nil {
				return about(name, err)
			}
			p.bound(m, newest.String())
		}
	}
	return nil
}

// findDeleted marks each release that a refresh has left where it was, though
// only the cache still has it. It does not move to an older one: a deletion,
// unlike a yank, is signed by nobody.
func (p *planner) findDeleted(ctx context.Context) error {
	stayed := slices.DeleteFunc(p.sorted(), func(m *member) bool {
		return !m.refresh || m.locked == nil || m.entry.OCI == "" || m.entry.Manifest != m.locked.Manifest
	})
	return each(ctx, p.Manager, "Checking", networkWorkers, stayed, func(ctx context.Context, m *member) error {
		if m.isRelease() { // The resolver has listed its versions, so this costs nothing.
			versions, _ := p.releases.Versions(ctx, m.entry.OCI)
			if slices.ContainsFunc(versions, func(v *semver.Version) bool { return v.String() == m.entry.Version }) {
				return nil
			}
		}
		err := about(m.name, p.releases.Confirm(ctx, pinOf(m.entry)))
		if errors.Is(err, registry.ErrNotFound) {
			m.gone, err = err, nil
		}
		return err
	})
}

// lifted returns the member's source with a range that also takes in every later
// stable version. It takes in no earlier one, which would undo a pre-release.
func (m *member) lifted() source.Spec {
	spec, floor := m.spec, "0.0.0"
	if m.locked != nil && m.admits(*m.locked) {
		if locked := parseVersion(m.locked.Version); locked != nil {
			floor = fmt.Sprintf("%d.%d.%d", locked.Major(), locked.Minor(), locked.Patch())
		}
	}
	spec.Range += " || >=" + floor
	return spec
}

// bound writes a range for version into skills.yaml, unless the one there will do.
func (p *planner) bound(m *member, version string) {
	if m.spec.Range == "" || !inRange(m.spec.Range, version) {
		m.spec.Range = "^" + version
		p.setWant(m.name, m.spec)
	}
}
