package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

// want puts a chosen skill in skills.yaml.
func (p *planner) want(c candidate, oneOfMany bool) error {
	if err := skill.ValidateFolderName(c.Name); err != nil {
		if oneOfMany {
			p.plan.Skipped = append(p.plan.Skipped, Skipped{c.Name, c.Path, err.Error(), "install it with --skill " + c.Path + " --as NAME"})
			return nil
		}
		return fault.New("%w", err).Hint("choose another name with --as")
	}
	spec := c.spec
	had, isWanted, err := p.wantedAs(c)
	if err != nil {
		return err
	}
	m := p.member(c.Name)
	m.focus, m.optional = true, oneOfMany && !isWanted
	if spec.Kind == source.OCI && spec.Range+spec.Ref+spec.Digest == "" {
		if m.unbounded = spec.Latest || had.Location != spec.Location; !m.unbounded {
			spec = had // naming it again does not loosen what was asked
		}
	}
	// Under a second name, a locked release is a new choice, made knowing of any yank.
	p.checkYanks = p.checkYanks || spec.Kind == source.OCI && c.Name != path.Base(spec.Location)
	if m.spec = spec; c.from != nil {
		m.chosen = &c
	}
	// An archive is a new pin each time it is named, and so is another source.
	m.refresh = c.spec.Latest || spec.Kind == source.Archive || m.locked != nil && c.from != nil && !m.locked.Local && m.locked.Path != c.Path
	if spec.Kind == source.Folder { // its own folder is the shortest spelling
		spec = source.Spec{Kind: source.Folder, Location: filepath.Join(spec.Location, filepath.FromSlash(spec.Path))}
	}
	if !isWanted || had != spec && had != c.spec {
		p.setWant(c.Name, spec)
	}
	return nil
}

// wantedAs returns what skills.yaml already has under a candidate's name, and
// refuses to replace a different skill.
func (p *planner) wantedAs(c candidate) (had source.Spec, isWanted bool, err error) {
	name, isWanted := p.wantedName(c.Name)
	if !isWanted {
		return had, false, p.spareDependency(c)
	}
	if had, err = p.specOf(name); err != nil {
		return had, true, err
	}
	if name == c.Name && sameSkill(name, had, c.spec, p.lock.Skills[name].Path) {
		return had, true, nil
	}
	if name == c.Name && p.Force && p.members[name] == nil {
		p.wants.Set(name, lockfile.Want{}) // consent given to one skill does not pass to another
		return had, true, nil
	}
	return had, true, fault.Refuse("%s already comes from %s", name, p.wants.Skills[name].Source).Hint(renameOrReplace)
}

// spareDependency refuses, without --force, to let a skill from elsewhere take
// the place of a dependency that has its name.
func (p *planner) spareDependency(c candidate) error {
	locked := p.lock.Skills[c.Name]
	if locked.OCI == "" || locked.OCI == c.spec.Location || p.Force || len(neededBy(p.lock, c.Name)) == 0 {
		return nil
	}
	return fault.Refuse("%s already comes from %s, for %s", c.Name, locked.OCI, someOf(neededBy(p.lock, c.Name))).Hint(renameOrReplace)
}

const renameOrReplace = "install this one under another name with --as NAME, or replace that one with --force"

// wantedName returns the wanted name that macOS or Windows would take for name.
func (p *planner) wantedName(name string) (string, bool) {
	if p.folded == nil {
		p.folded = map[string]string{}
		for wanted := range p.wants.Skills {
			p.folded[skill.Fold(wanted)] = wanted
		}
	}
	wanted, ok := p.folded[skill.Fold(name)]
	if !ok {
		p.folded[skill.Fold(name)] = name
	}
	return wanted, ok
}

// sameSkill reports whether two sources differ at most by version.
func sameSkill(name string, had, next source.Spec, lockedPath string) bool {
	switch {
	case had.Kind != next.Kind:
		return false
	case had.Kind == source.Folder:
		return filepath.Join(had.Location, had.Path) == filepath.Join(next.Location, next.Path)
	case had.Kind == source.Archive || had.Kind == source.Download:
		// NAME-1.0.0.skill gives way to NAME-1.1.0.skill beside it.
		stem := filepath.Join(filepath.Dir(had.Location), name+"-")
		if strings.HasPrefix(filepath.Clean(had.Location), stem) && strings.HasPrefix(filepath.Clean(next.Location), stem) {
			return true
		}
	}
	return had.Location == next.Location && cmp.Or(lockedPath, had.Path, next.Path) == next.Path
}

// checkOverlap refuses a source in a folder that the scope writes, since
// removing the skill would delete its only copy.
func (w *workspace) checkOverlap(spec source.Spec) error {
	if spec.Kind != source.Folder {
		return nil
	}
	location, err := scope.RealPath(spec.Location)
	if err != nil {
		return err
	}
	for _, name := range w.layout.SkillFolders {
		if folder, err := w.scope.Folder(name); err == nil && scope.Within(folder, filepath.Join(location, spec.Path)) {
			return fault.New("%s is already where skills are installed", filepath.Join(spec.Location, spec.Path)).
				Hint("to have skillpm manage it, move it to a folder such as ./skills, and install it from there")
		}
	}
	return nil
}

// addSiblings wants the dependencies that chosen skills name bare and that
// stand beside them, which outside a registry is what a bare name means.
func (p *planner) addSiblings(ctx context.Context, chosen []candidate) error {
	for ; len(chosen) > 0; chosen = chosen[1:] {
		c := chosen[0]
		for _, name := range slices.Sorted(maps.Keys(c.Dependencies)) {
			if _, wanted := p.wants.Skills[name]; wanted || strings.Contains(name, "/") {
				continue
			}
			beside := c.spec
			if beside.Path = path.Join(path.Dir(c.Path), name); c.Path == "" && beside.Kind == source.Folder {
				beside = source.Spec{Kind: source.Folder, Location: filepath.Join(filepath.Dir(c.spec.Location), name)}
			}
			siblings, _, err := p.choose(ctx, beside, Selection{})
			if err != nil {
				continue // resolving looks in the scope's registry, or says that it is missing
			}
			siblings[0].Name = name
			if err := cmp.Or(p.grantReach(beside), p.want(siblings[0], false)); err != nil {
				return fmt.Errorf("%s needs %s: %w", c.Name, name, err)
			}
			chosen = append(chosen, siblings[0])
		}
	}
	return nil
}
