package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// ScopeReport is the verdict on every skill in a scope.
type ScopeReport struct {
	Scope  ScopeInfo      `json:"scope"`
	Skills []SkillVerdict `json:"skills"`
	// Policies are the files that were obeyed.
	Policies []string `json:"policies,omitempty"`
	OK       bool     `json:"ok"`
}

// SkillVerdict is the verdict on one skill. It passes if it has no Problems.
type SkillVerdict struct {
	Skill
	// Unmanaged is set for a folder that skillpm did not install.
	Unmanaged bool     `json:"unmanaged,omitempty"`
	Problems  []string `json:"problems,omitempty"`
	Notes     []string `json:"notes,omitempty"`

	err error // the first problem, with its kind and hint
}

func (v *SkillVerdict) fail(err error) {
	if err != nil {
		v.Problems, v.err = append(v.Problems, err.Error()), cmp.Or(v.err, err)
	}
}

// Err returns nil if every skill passed. It is a refusal if any check said no,
// and otherwise means that a check could not be made.
func (r *ScopeReport) Err() error {
	var names []string
	var worst error
	for _, verdict := range r.Skills {
		if verdict.err == nil {
			continue
		}
		names = append(names, verdict.Name)
		if worst == nil || fault.KindOf(verdict.err) > fault.KindOf(worst) {
			worst = verdict.err
		}
	}
	switch {
	case worst == nil:
		return nil
	case fault.KindOf(worst) == fault.Refused:
		return fault.Refuse("%s did not pass", someOf(names)).Hint("%s", fault.HintOf(worst))
	}
	return fault.New("%s could not be checked", someOf(names)).Hint("%s", fault.HintOf(worst))
}

// VerifyScope checks each skill's bytes, signature, yanks and policy, taking
// nothing from the scope's record on trust. trusted are further signers.
func (m *Manager) VerifyScope(ctx context.Context, choice scope.Choice, trusted ...policy.NamedSigner) (*ScopeReport, error) {
	w, err := m.openWorkspace(ctx, choice, readOnly, trusted...)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.requireMerged(); err != nil {
		return nil, err
	}
	w.doubtsLock = !m.Offline
	p := w.newPlanner(Options{DryRun: true})
	locked, err := p.verifyLocked(ctx)
	if err != nil {
		return nil, err
	}
	unmanaged, err := p.verifyUnmanaged(ctx)
	if err == nil && len(unmanaged) == 0 {
		err = w.requireWants()
	}
	if err != nil {
		return nil, err
	}
	report := &ScopeReport{Scope: w.info(), Skills: []SkillVerdict{}, Policies: w.releases.Policy.Files()}
	for _, verdict := range slices.Concat(locked, unmanaged) {
		report.Skills = append(report.Skills, *verdict)
	}
	report.OK = report.Err() == nil
	return report, nil
}

func (p *planner) verifyLocked(ctx context.Context) (verdicts []*SkillVerdict, err error) {
	for _, name := range p.names() {
		verdicts = append(verdicts, &SkillVerdict{Skill: Skill{Name: name}})
		p.members[name] = p.lockedMember(name)
	}
	p.expectLocked()
	presentHooks := sync.OnceValues(p.presentHooks)
	err = each(ctx, p.Manager, "Verifying", networkWorkers, verdicts, func(ctx context.Context, verdict *SkillVerdict) error {
		p.verify(ctx, p.members[verdict.Name], verdict, presentHooks)
		return ctx.Err()
	})
	for _, verdict := range verdicts {
		verdict.fail(p.checkNeeds(p.members[verdict.Name]))
	}
	return verdicts, err
}

// verifyUnmanaged judges the folders that verifyLocked has not.
func (p *planner) verifyUnmanaged(ctx context.Context) (verdicts []*SkillVerdict, err error) {
	folders := p.layout.SkillFolders
	if p.scope.Kind != scope.ClaudeAI && !p.layout.Claude && p.hasPolicy() {
		// Leaving Claude Code out of the agents must not hide its folder from a policy.
		folders = append(slices.Clone(folders), p.scope.Claude("skills"))
	}
	items, err := p.unmanagedSkills(folders, func(name, folder string) bool {
		m := p.members[name]
		if m == nil || !m.loaded {
			return m != nil // it has failed already
		}
		if m.installed.Items[folder] != "" {
			return true
		}
		target, err := p.scope.Follow(folder) // one agent's folder may link to another's
		return err == nil && slices.ContainsFunc(m.items, func(it item) bool { return it.found.path == target })
	})
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		verdict := &SkillVerdict{Skill: Skill{Name: path.Base(item), Source: item}, Unmanaged: true}
		if p.isRecorded(item) && p.requireWants() == nil {
			verdict.fail(p.notInstalled("%s is left over from an earlier lock", p.describe(item)))
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, each(ctx, p.Manager, "Verifying", networkWorkers, verdicts, func(ctx context.Context, verdict *SkillVerdict) error {
		verdict.fail(p.judgeUnmanaged(ctx, verdict))
		return ctx.Err()
	})
}

func (p *planner) verify(ctx context.Context, m *member, verdict *SkillVerdict, presentHooks func() (hooks.Set, error)) {
	verdict.Skill = p.skillOf(m.name, m.entry, nil)
	if verdict.fail(p.checkWanted(m)); verdict.err != nil {
		return
	}
	if verdict.fail(p.load(ctx, m, false)); verdict.err != nil {
		return
	}
	verdict.Skill = p.skillOf(m.name, m.entry, m.vetted)
	if m.changesLock() {
		verdict.fail(p.notInstalled("the lock does not say what its files do"))
	}
	for _, it := range m.items {
		verdict.fail(p.checkItem(m, it))
	}
	verdict.fail(p.checkHooks(m, presentHooks))
	if m.entry.OCI == "" {
		return
	}
	if err := p.releases.Confirm(ctx, pinOf(m.entry)); err != nil {
		verdict.fail(err)
		return
	}
	switch current, err := p.releases.Vet(ctx, m.vetted.Release, signerOf(m.entry)); {
	case errors.Is(err, release.ErrNotCached):
		verdict.Notes = append(verdict.Notes, "yanks not checked offline")
	case err != nil:
		verdict.fail(err)
	case current.Yank != nil:
		verdict.fail(fault.Refuse("it has been yanked%s", prefixed(": ", current.Yank.Yank.Reason)).
			Hint("move to another version with `skillpm update %s%s`", m.name, p.scope.Flag()))
	}
}

func (w *workspace) notInstalled(format string, args ...any) error {
	return fault.Refuse(format, args...).Hint("run `skillpm install%s`", w.scope.Flag())
}

// checkWanted requires that skills.yaml and the lock agree about a skill.
func (p *planner) checkWanted(m *member) error {
	if !p.isRoot(m) {
		if len(rootsOf(p.wants, p.lock, m.name)) == 0 {
			return p.notInstalled("it is locked, and %s no longer wants it", lockfile.WantsName)
		}
		return nil
	}
	spec, err := p.specOf(m.name)
	if _, locked := p.lock.Skills[m.name]; err == nil && (!locked || !(&member{name: m.name, spec: spec}).admits(m.entry)) {
		return p.notInstalled("the lock does not have it as %s wants it", lockfile.WantsName)
	}
	return err
}

func (p *planner) checkItem(m *member, it item) error {
	recorded := p.record.Skills[m.name]
	switch where := p.describe(it.name); {
	case it.inPlace:
		return nil
	case it.found.content == "":
		return p.notInstalled("%s is missing", where)
	case it.found.isWithLF(it.content, m.installed.Files):
		if m.entry.Local {
			return nil
		}
		return p.notInstalled("%s has CRLF where the skill has LF", where)
	case it.found.content == recorded.Items[it.name]:
		return p.notInstalled("%s is an earlier copy", where)
	}
	conflict := p.conflict(m.name, it, []scope.Installed{m.installed})
	return fault.Refuse("%s has been changed%s", conflict.Path, prefixed(": ", someOf(conflict.Files))).
		Hint("see the changes with `skillpm diff %s%s`", m.name, p.scope.Flag())
}

func (p *planner) checkHooks(m *member, presentHooks func() (hooks.Set, error)) error {
	for _, group := range m.installed.Hooks {
		present, err := presentHooks()
		if err != nil {
			return err
		}
		if !present.Has(group) {
			return p.notInstalled("its %s hook is not in %s", group.Event, p.describe(p.scope.Claude(scope.Settings)))
		}
	}
	return nil
}

func (p *planner) presentHooks() (hooks.Set, error) {
	name := p.scope.Claude(scope.Settings)
	settings, err := p.readFile(name)
	if err != nil {
		return hooks.Set{}, err
	}
	present, err := hooks.Present(settings)
	if err != nil {
		return hooks.Set{}, fmt.Errorf("%s:%w", p.describe(name), err)
	}
	return present, nil
}

// judgeUnmanaged holds a hand-made folder to the policy, as a local source.
// Without a policy it passes unread.
func (w *workspace) judgeUnmanaged(ctx context.Context, verdict *SkillVerdict) error {
	if !w.hasPolicy() {
		return nil
	}
	folder, err := w.scope.Follow(verdict.Source)
	if err != nil {
		return err
	}
	tree, err := skill.Collect(skill.Dir(folder), ".", skill.Rules{Packed: true})
	var files *skill.Package
	if err == nil {
		files, err = skill.Inspect(tree)
	}
	if err != nil {
		return fault.Refuse("the policy cannot judge it: %w", err)
	}
	verdict.Content, verdict.Capabilities = files.Content, skill.CapabilityNames(files.Capabilities)
	return w.releases.Admit(ctx, release.Unsigned(policy.Local), files)
}
