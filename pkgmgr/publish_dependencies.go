package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// checkDependencies resolves each new release as an install would once it is
// published, so that no version appears which cannot be installed.
func (m *Manager) checkDependencies(ctx context.Context, reader *release.Reader, fresh []*Published) error {
	catalog := comingCatalog{reader: reader, coming: map[string]skill.Summary{}}
	for _, p := range fresh {
		catalog.coming[p.Repository] = p.packed.Summary
	}
	return each(ctx, m, "Resolving", networkWorkers, fresh, func(ctx context.Context, p *Published) error {
		exactly, err := resolve.ParseRange(p.Version)
		if err != nil || len(p.packed.Dependencies) == 0 {
			return err
		}
		root := resolve.Root{Requirement: resolve.Requirement{Name: p.Name, Source: p.Repository, Range: exactly}, By: "publish"}
		if _, err := resolve.Resolve(ctx, catalog, resolve.Request{Roots: []resolve.Root{root}}); err != nil {
			return fault.New("%s %s could not be installed: %w", p.Name, p.Version, err).
				Hint("%s", cmp.Or(fault.HintOf(err), "publish its dependencies first, or along with it"))
		}
		return nil
	})
}

// A comingCatalog is the registries as they will be after a publish. With
// nothing coming, it is the registries as they are.
type comingCatalog struct {
	reader *release.Reader
	coming map[string]skill.Summary // by repository
}

// brings returns, by name, what installing a skill with these needs would add.
func (c comingCatalog) brings(ctx context.Context, name, version, from string, needs []vet.Dependency) ([]resolve.Choice, error) {
	described, err := resolvable(needs, false)
	if err != nil {
		return nil, err
	}
	choices, err := resolve.Resolve(ctx, c, resolve.Request{Roots: []resolve.Root{{
		Requirement: resolve.Requirement{Name: name, Source: from},
		By:          "the command",
		Fixed:       &resolve.Fixed{Version: parseVersion(version), Dependencies: described.Dependencies},
	}}})
	if _, conflict := errors.AsType[*resolve.Conflict](err); conflict {
		return nil, fault.Refuse("its dependencies cannot be installed: %w", err).Hint("choose another version, or tell its publisher")
	}
	if err != nil {
		return nil, fmt.Errorf("its dependencies: %w", err)
	}
	delete(choices, name)
	var brought []resolve.Choice
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		brought = append(brought, choices[name])
	}
	return brought, nil
}

func (c comingCatalog) Versions(ctx context.Context, repository string) ([]*semver.Version, error) {
	versions, err := c.reader.Versions(ctx, repository)
	summary, coming := c.coming[repository]
	switch {
	case errors.Is(err, registry.ErrNotFound) && !coming && len(c.coming) > 0:
		return nil, fault.New("%w", err).Hint("publish it first, or along with this skill")
	case err != nil && !errors.Is(err, registry.ErrNotFound), !coming:
		return versions, err
	}
	version, err := semver.StrictNewVersion(summary.Version)
	return append(slices.Clone(versions), version), err
}

func (c comingCatalog) Release(ctx context.Context, repository string, version *semver.Version) (resolve.Release, error) {
	if summary := c.coming[repository]; summary.Version == version.String() {
		return resolvable(vet.Locate(repository, summary.Dependencies, false), false)
	}
	described, err := c.reader.Describe(ctx, repository, version.String())
	if err != nil {
		return resolve.Release{}, err
	}
	vetted, err := c.reader.Vet(ctx, described, signing.Signer{})
	if err != nil {
		return resolve.Release{}, err
	}
	return resolvable(vetted.Dependencies(), vetted.Yank != nil)
}

// resolvable puts a release in the resolver's terms.
func resolvable(dependencies []vet.Dependency, yanked bool) (resolve.Release, error) {
	result := resolve.Release{Yanked: yanked}
	for _, dependency := range dependencies {
		wanted, err := resolve.ParseRange(dependency.Range)
		if err != nil {
			return resolve.Release{}, fmt.Errorf("the dependency %s: %w", dependency.Name, err)
		}
		result.Dependencies = append(result.Dependencies, resolve.Requirement{Name: dependency.Name, Source: dependency.Repository, Range: wanted})
	}
	return result, nil
}
