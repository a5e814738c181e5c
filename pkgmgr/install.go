package pkgmgr

import (
	"context"
	"errors"
	"path"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
)

// InstallOptions says what to add to a scope.
type InstallOptions struct {
	Options
	// Sources are as a user would type them. With none, the scope is restored
	// from its lock.
	Sources []string
	Selection
	// As installs one skill under another name.
	As string
	// Agents are added to those that the scope installs for.
	Agents []string
}

// Install plans to add skills to a scope, and to bring it in line with its
// skills.yaml and lock.
func (m *Manager) Install(ctx context.Context, options InstallOptions) (*Plan, error) {
	return m.planChange(ctx, options.Options, func(p *planner) error {
		if err := p.addAgents(options.Agents); err != nil {
			return err
		}
		if len(options.Sources) > 0 {
			return p.add(ctx, options)
		}
		p.focusAll = true
		return p.requireWants()
	})
}

// addAgents extends the scope's agents. In a new scope the named ones are all.
func (p *planner) addAgents(names []string) error {
	if len(names) == 0 {
		return nil
	}
	if p.scope.Kind == scope.ClaudeAI {
		return fault.Usage("the claude-ai scope has no agents").Hint("leave --agent out")
	}
	var agents []string
	if len(p.wants.Skills) > 0 || p.asRead[lockfile.WantsName] != nil && len(p.wants.Agents) > 0 {
		agents = slices.Clone(p.agents())
	}
	for _, name := range names {
		agent, err := scope.FindAgent(name)
		if err != nil {
			return fault.Usage("%w", err)
		}
		if !slices.Contains(agents, agent.Name) {
			agents = append(agents, agent.Name)
		}
	}
	if !slices.Equal(agents, p.agents()) {
		p.wants.SetAgents(agents)
	}
	return p.layOut()
}

func (p *planner) add(ctx context.Context, options InstallOptions) error {
	switch {
	case options.All:
		p.fetcher.Eagerness = source.ForAllSkills
	case len(options.Skills) == 0:
		p.fetcher.Eagerness = source.ForUnnamedSkill
	}
	var specs []*source.Spec
	for _, text := range options.Sources {
		spec, err := p.parseTyped(text)
		if _, wanted := p.wants.Skills[text]; err != nil && wanted { // no source, so it means the one in skills.yaml
			p.member(text).focus = true
			continue
		}
		if err != nil {
			return err
		}
		if !p.focusIfLocked(spec, options) {
			specs = append(specs, &spec)
		}
	}
	// Contact them all at once; choosing may ask questions, so it goes in turn.
	if err := each(ctx, p.Manager, "Fetching", networkWorkers, specs, p.contact); err != nil {
		return err
	}
	var chosen []candidate
	for _, spec := range specs {
		if spec.Kind == source.OCI {
			chosen = append(chosen, candidate{Listing: source.Listing{Name: path.Base(spec.Location)}, spec: *spec})
			continue
		}
		candidates, skipped, err := p.choose(ctx, *spec, options.Selection)
		if err != nil {
			return err
		}
		chosen, p.plan.Skipped = append(chosen, candidates...), append(p.plan.Skipped, skipped...)
	}
	if options.As != "" {
		if len(chosen) != 1 {
			return fault.Usage("--as names one skill, and %d are chosen", len(chosen)).Hint("choose one with --skill")
		}
		chosen[0].Name = norm.NFC.String(options.As)
	}
	for _, c := range chosen {
		if err := p.want(c, options.All && len(chosen) > 1); err != nil {
			return err
		}
	}
	return p.addSiblings(ctx, chosen)
}

// focusIfLocked reports whether spec names only skills that are wanted and
// locked from it already, so that asking for them again needs no request.
func (p *planner) focusIfLocked(spec source.Spec, options InstallOptions) bool {
	if spec.IsLocal() || spec.Kind == source.OCI || options.All || options.As != "" {
		return false
	}
	names := options.Skills
	if spec.Skill != "" {
		names = append([]string{spec.Skill}, names...)
	}
	byPath := len(names) == 0
	if byPath {
		names = []string{path.Base(spec.Subject())}
	}
	for _, name := range names {
		entry, locked := p.lock.Skills[name]
		had, err := p.specOf(name)
		if !locked || err != nil || !had.Admits(name, entry) || !spec.Admits(name, entry) || byPath && entry.Path != spec.Path {
			return false
		}
	}
	for _, name := range names {
		p.member(name).focus = true
	}
	return true
}

func (p *planner) contact(ctx context.Context, spec *source.Spec) (err error) {
	if spec.Kind != source.OCI {
		*spec, _, err = p.open(ctx, *spec)
		return err
	}
	if spec.Range+spec.Ref+spec.Digest != "" || !spec.Latest && p.lock.Skills[path.Base(spec.Location)].OCI == spec.Location {
		return nil
	}
	// Other tools often publish under no tag but "latest".
	versions, err := p.releases.Versions(ctx, spec.Location)
	if err != nil || len(versions) > 0 {
		return err
	}
	spec.Ref = "latest"
	if _, err = p.releases.Describe(ctx, spec.Location, spec.Ref); errors.Is(err, registry.ErrNotFound) {
		return fault.New("%s has no tag that is a version, such as 1.2.0, and none called latest", spec.Location).
			Hint("name a tag, as in %s:TAG", spec.Location)
	}
	return err
}
