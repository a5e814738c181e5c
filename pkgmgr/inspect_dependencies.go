package pkgmgr

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/registry/vet"
)

// inspectDependencies holds what installing a skill would bring with it to the
// same standard as the skill, since all of it will run with the user's rights.
func (s *sources) inspectDependencies(ctx context.Context, root *Inspection) error {
	// A bare name in a .skill file means whatever the scope that installs it has.
	located := slices.DeleteFunc(slices.Clone(root.Dependencies), func(need vet.Dependency) bool { return need.Repository == "" })
	choices, err := comingCatalog{reader: s.releases}.brings(ctx, root.Name, root.Version, root.Source, located)
	if err != nil {
		return err
	}
	brings := make([]*Inspection, len(choices))
	err = each(ctx, s.Manager, "Verifying", networkWorkers, choices, func(ctx context.Context, choice resolve.Choice) error {
		vetted, err := s.vetRelease(ctx, choice.Source, choice.Version.String(), nil)
		if err != nil {
			return err
		}
		fetched, err := s.fetchRelease(ctx, vetted)
		if err != nil {
			return err
		}
		defer fetched.Close()
		at := slices.IndexFunc(choices, func(other resolve.Choice) bool { return other.Source == choice.Source })
		brings[at], err = s.inspect(choice.Source, vetted, fetched)
		return err
	})
	if err != nil {
		return err
	}
	root.Brings = brings
	for _, dependency := range brings {
		if !dependency.Verified {
			root.object(fmt.Errorf("its dependency %w", dependency.Err()))
		}
	}
	return nil
}
