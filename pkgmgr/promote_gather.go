package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/skill"
)

// gatherRelease verifies a release and all that it depends on.
func (p *promoter) gatherRelease(ctx context.Context, spec source.Spec) ([]*Promoted, error) {
	root, err := p.vetTyped(ctx, spec)
	if err != nil {
		return nil, err
	}
	first, err := p.verified(ctx, root)
	if err != nil {
		return nil, err
	}
	needed, err := comingCatalog{reader: p.releases}.brings(ctx, first.Name, first.Version, first.From, root.Dependencies())
	if err != nil {
		return nil, about(first.Name, err)
	}
	return p.withDependencies(ctx, []*Promoted{first}, needed)
}

// gatherPacked packs the chosen skills of a source that is not a registry.
func (p *promoter) gatherPacked(ctx context.Context, spec source.Spec) ([]*Promoted, []Skipped, error) {
	chosen, skipped, err := p.choose(ctx, spec, p.Selection)
	if err != nil {
		return nil, nil, err
	}
	var all []*Promoted
	catalog := comingCatalog{reader: p.releases, coming: map[string]skill.Summary{}}
	for _, found := range chosen {
		one, err := p.packCandidate(ctx, found)
		if err != nil {
			return nil, nil, about(found.Name, err)
		}
		all, catalog.coming[one.Repository] = append(all, one), one.files.Summary
	}
	var needed []resolve.Choice
	for _, one := range all {
		more, err := catalog.brings(ctx, one.Name, one.Version, one.From, vet.Locate(one.Repository, one.files.Dependencies, false))
		if err != nil {
			return nil, nil, about(one.Name, err)
		}
		needed = append(needed, more...)
	}
	// What is in the target namespace, or is about to be, needs no copy.
	needed = slices.DeleteFunc(needed, func(choice resolve.Choice) bool {
		namespace, _ := registry.Split(choice.Source)
		return namespace == p.namespace
	})
	all, err = p.withDependencies(ctx, all, needed)
	return all, skipped, err
}

func (p *promoter) packCandidate(ctx context.Context, found candidate) (*Promoted, error) {
	fetched, err := found.from.Fetch(ctx, found.Path)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	packed, err := p.bench.pack(fetched.Tree, cmp.Or(p.Version, fetched.Pin.Version))
	if err != nil {
		return nil, err
	}
	packed.provenance = Provenance{Repository: publicURL(found.spec.Location), Commit: fetched.Pin.Commit}
	one := p.promoted(found.spec.Subject(), packed.Package)
	one.packed, one.Commit = packed, fetched.Pin.Commit
	return one, nil
}

func (p *promoter) promoted(from string, files *skill.Package) *Promoted {
	return &Promoted{
		Name: files.Name, Version: files.Version, From: from, Repository: p.namespace + "/" + files.Name,
		Content: files.Content, Capabilities: skill.CapabilityNames(files.Capabilities), files: files,
	}
}

// withDependencies verifies each needed release, and adds it to all once.
func (p *promoter) withDependencies(ctx context.Context, all []*Promoted, needed []resolve.Choice) ([]*Promoted, error) {
	found := make([]*Promoted, len(needed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pushWorkers)
	for i, dependency := range needed {
		group.Go(func() error {
			vetted, err := p.vetRelease(ctx, dependency.Source, dependency.Version.String(), nil)
			if err == nil {
				found[i], err = p.verified(ctx, vetted)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, next := range found {
		twin := slices.IndexFunc(all, func(one *Promoted) bool { return one.Name == next.Name && one.Version == next.Version })
		if twin < 0 {
			all = append(all, next)
		} else if all[twin].From != next.From {
			return nil, fault.Refuse("%s and %s would both become %s@%s", all[twin].From, next.From, next.Repository, next.Version)
		}
	}
	return all, nil
}

// verified checks a release as `verify` would, short of the policy, and makes
// it ready to send with its signatures.
func (p *promoter) verified(ctx context.Context, vetted *release.Vetted) (*Promoted, error) {
	if vetted.Summary == nil {
		return nil, fault.New("%s is in another tool's format, and only skillpm's releases can be copied", vetted.Release).
			Hint("promote it from its git repository")
	}
	if err := vouchedFor(vetted); err != nil {
		return nil, fmt.Errorf("%s: %w", vetted.Release, err)
	}
	files, err := readRelease(ctx, p.releases, vetted.Release)
	if err != nil {
		return nil, err
	}
	if err := vetted.Agree(files); err != nil {
		return nil, err
	}

	one := p.promoted(vetted.Repository, files)
	one.VerifiedAs = vetted.TrustedAs
	one.parcel = &parcel{
		repository: one.Repository, summary: files.Summary, artifact: vetted.Artifact,
		signatures: slices.Concat(vetted.Evidence.Signatures, vetted.Evidence.Approvals),
	}
	if one.parcel.config, err = p.releases.Config(ctx, vetted.Repository, vetted.Artifact); err != nil {
		return nil, err
	}
	archive, err := p.releases.Archive(ctx, vetted.Release)
	if err != nil {
		return nil, err
	}
	one.parcel.archive, err = p.bench.keep(atomicfile.Open(archive))
	return one, err
}
