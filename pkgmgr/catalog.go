package pkgmgr

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
)

// resolve chooses a version of each release that the roots need.
func (p *planner) resolve(ctx context.Context, roots []*member) error {
	// The lock has the names of a skill's dependencies, but not their ranges.
	unread := slices.DeleteFunc(slices.Clone(roots), func(m *member) bool {
		return m.isRelease() || m.loaded || len(m.entry.Dependencies) == 0
	})
	err := each(ctx, p.Manager, "Reading", networkWorkers, unread, func(ctx context.Context, m *member) error {
		return about(m.name, p.load(ctx, m, true))
	})
	if err != nil {
		return err
	}
	request, known, err := p.request(roots)
	if err != nil {
		return err
	}
	choices, err := resolve.Resolve(ctx, known, request)
	if err != nil {
		return err
	}
	maps.DeleteFunc(p.members, func(name string, _ *member) bool { return choices[name].Source == "" })
	for name, choice := range choices {
		m := p.member(name)
		if !choice.Fixed {
			if err := p.take(m, choice, known.vetted[releaseKey(choice.Source, choice.Version.String())]); err != nil {
				return about(name, err)
			}
		}
		m.entry.Dependencies = choice.Dependencies
	}
	return nil
}

// take gives a member the release that the resolver chose. One that has been
// deleted is nil, and will do only for the member that it is locked for.
func (p *planner) take(m *member, choice resolve.Choice, vetted *release.Vetted) error {
	if !p.isRoot(m) {
		m.spec = source.Spec{Kind: source.OCI, Location: choice.Source}
	}
	m.vetted = vetted
	m.pinned = m.locked != nil && m.locked.OCI == choice.Source &&
		(vetted == nil && m.locked.Version == choice.Version.String() || vetted != nil && m.locked.Manifest == vetted.Manifest)
	switch {
	case m.pinned:
		m.entry = *m.locked
		m.entry.Tag = ""
		if vetted == nil && !m.refresh { // findDeleted reports the others
			p.plan.Warnings = append(p.plan.Warnings, m.name+" "+m.entry.Version+" was not found in its registry, so a clone may not be able to restore it")
		}
	case vetted == nil:
		return fault.New("%s: %w", releaseKey(choice.Source, choice.Version.String()), registry.ErrNotFound)
	default:
		m.entry, m.focus = lockfile.Entry{OCI: choice.Source, Version: choice.Version.String()}, true
	}
	return nil
}

func (p *planner) request(roots []*member) (resolve.Request, *catalog, error) {
	request := resolve.Request{Locked: map[string]resolve.Pin{}}
	known := &catalog{planner: p, locked: map[string]lockfile.Entry{}, signed: map[string]*lockfile.Entry{}, vetted: map[string]*release.Vetted{}}
	for name, entry := range p.lock.Skills {
		version := parseVersion(entry.Version)
		if entry.OCI == "" || version == nil {
			continue
		}
		pin := resolve.Pin{Source: entry.OCI, Version: version, Mode: p.othersMode}
		if m := p.members[name]; p.refreshAll && !p.spared[name] || m != nil && m.refresh {
			pin.Mode = resolve.Update
		}
		request.Locked[name] = pin
		known.locked[releaseKey(entry.OCI, entry.Version)], known.signed[entry.OCI] = entry, &entry
	}
	for _, m := range roots {
		root := resolve.Root{Requirement: resolve.Requirement{Name: m.name, Source: m.spec.Location}, By: lockfile.WantsName}
		var err error
		switch {
		case !m.isRelease():
			root.Fixed = &resolve.Fixed{Version: parseVersion(m.entry.Version)}
			root.Fixed.Dependencies, err = p.requirements(m.needs)
		case m.unbounded && m.spec.Range != "":
			root.Range, err = resolve.ParseRange(m.lifted().Range)
		default:
			root.Range, err = resolve.ParseRange(m.spec.Range)
		}
		if err != nil {
			return request, nil, about(m.name, err)
		}
		request.Roots = append(request.Roots, root)
	}
	return request, known, nil
}

// repositoryOf says where a dependency comes from. A bare name in a skill from
// outside a registry means the scope's own skill of that name, or else the one
// in the scope's registry.
func (p *planner) repositoryOf(need vet.Dependency) string {
	if need.Repository != "" {
		return need.Repository
	}
	if _, wanted := p.wants.Skills[need.Name]; wanted {
		return p.members[need.Name].spec.Location
	}
	if p.registry() == "" {
		return ""
	}
	return path.Join(strings.TrimPrefix(p.registry(), "oci://"), need.Name)
}

func (p *planner) requirements(needs []vet.Dependency) ([]resolve.Requirement, error) {
	needs = slices.Clone(needs)
	for i, need := range needs {
		if needs[i].Repository = p.repositoryOf(need); needs[i].Repository == "" {
			return nil, fault.New("it needs %s, and nothing says where that is", need.Name).
				Hint("install %s in the same command, or put `registry: HOST/NAMESPACE` in %s", need.Name, lockfile.WantsName)
		}
	}
	described, err := resolvable(needs, false)
	return described.Dependencies, err
}

// catalog answers the resolver from registries, and keeps what it vetted.
type catalog struct {
	*planner
	locked map[string]lockfile.Entry  // by release
	signed map[string]*lockfile.Entry // by repository, for its signer

	mu     sync.Mutex
	vetted map[string]*release.Vetted // by release
}

func releaseKey(repository, version string) string { return repository + "@" + version }

func (c *catalog) Versions(ctx context.Context, repository string) ([]*semver.Version, error) {
	c.report(Event{Activity: "Resolving", Subject: repository})
	versions, err := c.releases.Versions(ctx, repository)
	if errors.Is(err, registry.ErrNotFound) && c.signed[repository] != nil {
		return nil, nil // Every version has been deleted. The locked one still has its turn.
	}
	return slices.Clone(versions), err
}

func (c *catalog) Release(ctx context.Context, repository string, version *semver.Version) (resolve.Release, error) {
	key := releaseKey(repository, version.String())
	vetted, needs, err := c.describe(ctx, repository, version.String())
	if err != nil {
		return resolve.Release{}, err
	}
	c.mu.Lock()
	c.vetted[key] = vetted
	c.mu.Unlock()
	requirements, err := c.requirements(needs)
	return resolve.Release{Dependencies: requirements, Yanked: vetted != nil && vetted.Yank != nil}, err
}

// describe returns no release for a locked one that the registry has deleted.
// That may stay where it is installed, with the dependencies that it has.
func (c *catalog) describe(ctx context.Context, repository, version string) (*release.Vetted, []vet.Dependency, error) {
	entry, isLocked := c.locked[releaseKey(repository, version)]
	if !isLocked {
		vetted, err := c.vetRelease(ctx, repository, version, c.signed[repository])
		if err != nil {
			return nil, nil, err
		}
		return vetted, vetted.Dependencies(), nil
	}
	// A locked version is read by its digest, so a moved tag cannot change it.
	vetted, err := c.releases.Restore(ctx, pinOf(entry))
	if errors.Is(err, registry.ErrNotFound) {
		var needs []vet.Dependency
		for _, name := range entry.Dependencies {
			needs = append(needs, vet.Dependency{Name: name, Repository: c.lock.Skills[name].OCI, Range: c.lock.Skills[name].Version})
		}
		return nil, needs, nil
	}
	if err != nil {
		return nil, nil, err
	}
	needs := vetted.Dependencies()
	for i, need := range needs {
		if sibling := path.Join(path.Dir(repository), need.Name); c.lock.Skills[need.Name].OCI == sibling {
			needs[i].Repository = sibling // it was promoted
		}
	}
	if c.checkYanks && !c.Offline {
		var current *release.Vetted
		if current, err = c.releases.Vet(ctx, vetted.Release, signerOf(entry)); err == nil {
			vetted.Yank = current.Yank
		}
	}
	return vetted, needs, err
}
