package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

// ImportOptions says what an import may read.
type ImportOptions struct {
	Options
	// AllowPaths are places outside the project that skills may come from, as
	// the user typed them. The other tools' files cannot grant that themselves.
	AllowPaths []string
}

// Imported is a skill that an import adds to a scope.
type Imported struct {
	Name string `json:"name"`
	// Installer is the tool that had installed it.
	Installer string `json:"installer"`
	// Match says how the copy on disk compares with what is now pinned, and
	// Files lists what differs.
	Match Resemblance `json:"match"`
	Files []string    `json:"files,omitempty"`
}

// Import plans to take over the skills that `npx skills` or `gh skill` has
// installed in a scope. Each is pinned to the state of its source that is on
// disk, or else to the closest. A folder that may hold work of the user's is
// held, and one skill that cannot be traced does not stop the others:
// [Plan.Unfinished] reports both.
func (m *Manager) Import(ctx context.Context, options ImportOptions) (*Plan, error) {
	if options.Scope.Kind == scope.ClaudeAI {
		return nil, fault.Usage("no other tool installs into the claude-ai scope").Hint("leave --scope out, or pass -g")
	}
	i := &importer{}
	plan, err := m.planChange(ctx, options.Options, func(p *planner) error {
		i.planner = p
		if err := i.allow(options.AllowPaths); err != nil {
			return err
		}
		return i.takeOver(ctx)
	})
	if err != nil {
		return nil, err
	}
	i.tellAdopted()
	plan.unfinished = errors.Join(i.refuseHeld(), i.reportMissed())
	return plan, nil
}

// An importer edits a planner's wants and lock to describe what another tool
// has installed.
type importer struct {
	*planner
	missed []*foreigner // those that could not be imported
}

func (i *importer) allow(paths []string) error {
	for _, text := range paths {
		// The other tool may have noted the path with its links, or without.
		spec, err := source.Parse(text, source.Context{Dir: i.Dir, Typed: true})
		if err == nil {
			_, err = i.parseTyped(text)
		}
		if err := cmp.Or(err, i.grantReach(spec)); err != nil {
			return fault.Usage("--allow-path: %w", err)
		}
	}
	return nil
}

func (i *importer) takeOver(ctx context.Context) error {
	found, err := i.findForeigners()
	if err != nil {
		return err
	}
	newcomers, held := i.admit(found)
	if err := i.revisit(ctx, held); err != nil {
		return err
	}
	agentsBefore := i.wants.Agents
	if err := i.addAgents(i.agentsHolding(newcomers)); err != nil {
		return err
	}
	if err := i.trace(ctx, newcomers); err != nil {
		return err
	}
	var pinned []candidate
	for _, f := range newcomers {
		if f.err != nil {
			i.miss(f)
		} else {
			pinned = append(pinned, i.preset(f))
		}
	}
	switch {
	case len(pinned) > 0:
		return i.addSiblings(ctx, pinned)
	case len(i.wants.Skills) == 0:
		return i.nothingImported()
	}
	i.wants.SetAgents(agentsBefore)
	return i.layOut()
}

// admit returns the skills that the scope does not have yet, and those that an
// earlier import pinned and left alone.
func (i *importer) admit(found []*foreigner) (newcomers, held []*foreigner) {
	for _, f := range found {
		name, taken := i.wantedName(f.name)
		_, wanted := i.wants.Skills[name]
		_, locked := i.lock.Skills[name]
		switch installed := i.record.Skills[name].Basis != ""; {
		case wanted && locked && !installed && name == f.name:
			held = append(held, f)
		case wanted:
		case taken || locked:
			f.err = fault.Refuse("another skill is called %s", f.name).Hint("install this one from its source with --as NAME")
			i.miss(f)
		default:
			f.err = cmp.Or(skill.ValidateFolderName(f.name), f.err)
			newcomers = append(newcomers, f)
		}
	}
	return newcomers, held
}

// revisit compares skills with what is already pinned, to report them again.
func (i *importer) revisit(ctx context.Context, held []*foreigner) error {
	i.expectLocked()
	err := each(ctx, i.Manager, "Comparing", networkWorkers, held, func(ctx context.Context, f *foreigner) error {
		return about(f.name, cmp.Or(i.readCopies(f), i.try(ctx, f, i.lockedMember(f.name))))
	})
	if err != nil {
		return err
	}
	for _, f := range held {
		i.include(f)
	}
	return nil
}

// include makes a skill one that the command is about.
func (i *importer) include(f *foreigner) {
	i.member(f.name).focus = true
	if f.best.match == Altered {
		// These copies hold nobody's work, so the planner may take them for its own.
		theirs := scope.Installed{Items: map[string]string{}}
		for name, found := range f.copies {
			theirs.Items[name] = found.content
		}
		if i.record.Skills == nil {
			i.record.Skills = map[string]scope.Installed{}
		}
		i.record.Skills[f.name] = theirs
	}
	i.plan.Imported = append(i.plan.Imported, Imported{f.name, f.installer.name, f.best.match, f.best.differences})
}

// agentsHolding returns an agent for each folder that holds one of the skills.
// Several agents share some folders; one that is already chosen stands for all.
func (i *importer) agentsHolding(found []*foreigner) []string {
	var names, folders []string
	for _, name := range slices.Concat(i.agents(), scope.AgentNames()) {
		agent, _ := scope.FindAgent(name) // opening the scope checked them
		folder := i.scope.SkillFolder(agent)
		holds := slices.ContainsFunc(found, func(f *foreigner) bool { return f.err == nil && slices.Contains(f.folders, folder) })
		if holds && !slices.Contains(folders, folder) {
			names, folders = append(names, agent.Name), append(folders, folder)
		}
	}
	return names
}

// preset wants a skill, and locks it as if it always had been.
func (i *importer) preset(f *foreigner) candidate {
	i.setWant(f.name, f.spec)
	i.lock.Skills[f.name], i.presetLock = f.best.entry, true
	i.include(f)
	return candidate{Listing: source.Listing{Name: f.name, Path: f.spec.Path, Dependencies: f.best.files.Dependencies}, spec: f.spec}
}

func (i *importer) miss(f *foreigner) {
	i.missed = append(i.missed, f)
	i.plan.Skipped = append(i.plan.Skipped, Skipped{f.name, f.notedIn, f.err.Error(), fault.HintOf(f.err)})
}

// tellAdopted reports the folders that were taken over as they are. To the
// planner, which found them locked and in place, nothing happened to them.
func (i *importer) tellAdopted() {
	for _, imported := range i.plan.Imported {
		name := imported.Name
		if _, isHeld := i.heldAs(name); !isHeld && !slices.ContainsFunc(i.plan.Changes, func(c Change) bool { return c.Name == name }) {
			i.plan.Changes = append(i.plan.Changes, Change{Action: Adopted, Skill: i.skillOf(name, i.entryOf(name), nil)})
			i.plan.Unchanged--
		}
	}
	slices.SortFunc(i.plan.Changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
}

// refuseHeld says of each held skill whether any of the user's work is at stake.
func (i *importer) refuseHeld() error {
	var lines, edited []string
	for _, imported := range i.plan.Imported {
		conflict, isHeld := i.heldAs(imported.Name)
		switch {
		case !isHeld:
		case imported.Match == Different:
			lines, edited = append(lines, imported.Name+" differs in "+someOf(imported.Files)), append(edited, imported.Name)
		default:
			lines = append(lines, imported.Name+" has something else in its place: "+conflict.Path)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	hint := fmt.Sprintf("`skillpm import%s --force` installs the pinned files, and moves those folders to a backup", i.scope.Flag())
	if len(edited) > 0 {
		hint = fmt.Sprintf("look for work of yours with `skillpm diff %s%s`; then %s", edited[0], i.scope.Flag(), hint)
	}
	return fault.Refuse("some folders are not exactly what is pinned, and are left alone:\n%s", strings.Join(lines, "\n")).Hint("%s", hint)
}

func (i *importer) heldAs(name string) (Conflict, bool) {
	at := slices.IndexFunc(i.plan.Held, func(c Conflict) bool { return c.Skill == name })
	if at < 0 {
		return Conflict{}, false
	}
	return i.plan.Held[at], true
}

// reportMissed fails as the first skill did. The plan's Skipped has the causes.
func (i *importer) reportMissed() error {
	if len(i.missed) == 0 {
		return nil
	}
	var names []string
	for _, f := range i.missed {
		names = append(names, f.name)
	}
	fail := fault.New
	if fault.KindOf(i.missed[0].err) == fault.Refused {
		fail = fault.Refuse
	}
	return fail("not imported: %s", someOf(names))
}

// nothingImported gives every cause, since there will be no plan to hold them.
func (i *importer) nothingImported() error {
	if len(i.missed) == 0 {
		return fault.New("found no skill that `npx skills` or `gh skill` installed in %s", cmp.Or(i.scope.Project, i.scope.Home)).
			Hint("for a folder that was copied by hand, `skillpm install SOURCE%s` adds it to %s", i.scope.Flag(), lockfile.WantsName)
	}
	var causes []error
	for _, f := range i.missed {
		causes = append(causes, about(f.name, f.err))
	}
	return errors.Join(causes...)
}
