package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/listing"
)

// An InstalledEvaluation is how the installed skills did in each other's company.
type InstalledEvaluation struct {
	Skills  []eval.Report `json:"skills"`
	Clashes []eval.Clash  `json:"clashes"`
	// NameOnly are the skills whose description did not fit in the listing.
	NameOnly []string `json:"name_only"`
	// Untested are the skills that were present, but have no cases.
	Untested  []string  `json:"untested"`
	Threshold float64   `json:"threshold"`
	Cost      eval.Cost `json:"usage"`
}

// Err returns a refusal if one skill took another's query, or too few of a skill's cases passed.
func (e InstalledEvaluation) Err() error {
	if len(e.Clashes) > 0 {
		return fault.Refuse("%s takes queries that are meant for %s", e.Clashes[0].TakenBy, e.Clashes[0].Skill).
			Hint("remove one of them, or say in CLAUDE.md which to use when")
	}
	for _, report := range e.Skills {
		if !report.Summary.Meets(e.Threshold) {
			return fault.Refuse("%s passes only %d of its %d cases here", report.Skill, report.Summary.Passed, report.Summary.Total).
				Hint("`skillpm doctor` looks for causes")
		}
	}
	return nil
}

// EvalInstalled runs the cases of every skill that Claude Code loads in a scope,
// with all of them on offer, the listing held to its budget, and CLAUDE.md in
// context. A project's session also loads the personal skills, so they take part.
func (m *Manager) EvalInstalled(ctx context.Context, kind scope.Kind, options EvalOptions) (InstalledEvaluation, error) {
	e := InstalledEvaluation{Untested: []string{}, Threshold: cmp.Or(options.Threshold, eval.DefaultThreshold)}
	stage, players, err := m.installedStage(ctx, kind)
	if err != nil {
		return e, err
	}
	var suites []eval.Suite
	for _, p := range players {
		if slices.ContainsFunc(p.Cases, func(c eval.Case) bool { return !c.IsCommand() }) {
			suites = append(suites, p.Suite)
		} else {
			e.Untested = append(e.Untested, p.item.Name)
		}
	}
	if len(suites) == 0 {
		return e, fault.New("the skills here have %w", eval.ErrNoCases).Hint("cases come with a signed release, or from a local skill's evals folder")
	}
	runner, err := m.newRunner(ctx, "", options)
	if err != nil {
		return e, err
	}
	if e.Skills, err = runner.RunTogether(ctx, stage, suites); err != nil {
		return e, err
	}
	e.Clashes, e.Cost = eval.Clashes(e.Skills), runner.Cost()
	e.NameOnly = append([]string{}, stage.Unlisted(e.Skills[0].Judge.Model)...)
	return e, nil
}

// A player is an installed skill that the model is offered, with its cases.
type player struct {
	eval.Suite
	item *doctor.Item
	from *workspace
}

// installedStage reads all that the evals need, so that no scope stays locked while they run.
func (m *Manager) installedStage(ctx context.Context, kind scope.Kind) (stage judge.Stage, players []*player, err error) {
	claudeDir, err := config.ClaudeDir()
	if err != nil {
		return stage, nil, err
	}
	here, err := m.openWorkspace(ctx, scope.Choice{Kind: kind}, readOnly)
	if err != nil {
		return stage, nil, err
	}
	defer here.Close()
	personal, err := m.openWorkspace(ctx, scope.Choice{Kind: scope.Personal}, readOnly)
	if err != nil {
		return stage, nil, err
	}
	defer personal.Close()
	memory, err := here.readFile(here.scope.Memory())
	if err != nil {
		return stage, nil, err
	}

	exam := doctor.Examine(doctor.Places{Project: here.scope.Project, Personal: claudeDir, Home: here.scope.Home})
	stage.Context = strings.ToValidUTF8(string(memory), "\ufffd")
	stage.Budget = float64(exam.Listing.Budgets[0].Limit) / listing.SmallBudget
	for _, item := range slices.DeleteFunc(exam.Items, func(item *doctor.Item) bool { return !item.Listed }) {
		from := here
		if item.Personal {
			from = personal
		}
		if err := from.maySend(item.Path); err != nil {
			return stage, nil, err
		}
		// A command in a subfolder is named folder:name, which no folder can be on Windows.
		entry := listing.Entry{Name: strings.ReplaceAll(item.Name, ":", "-"), Description: item.Text}
		stage.Skills = append(stage.Skills, entry)
		if item.Kind == doctor.Skill {
			players = append(players, &player{eval.Suite{Skill: entry}, item, from})
		}
	}
	return stage, players, each(ctx, m, "Reading cases", networkWorkers, players, func(ctx context.Context, p *player) (err error) {
		if p.Cases, err = p.from.casesOf(ctx, p.item); err != nil {
			return fmt.Errorf("%s: %w", p.item.Name, err)
		}
		return nil
	})
}

// maySend refuses a project's file that lies outside it, since what is read here is sent to a model.
func (w *workspace) maySend(path string) error {
	target, err := scope.RealPath(path)
	if err == nil && w.scope.Kind == scope.Project && !scope.Within(w.scope.Root, target) {
		return fault.Refuse("%s leads outside the project", path).Hint("put the files in the project, or in your personal scope")
	}
	return err
}

// casesOf returns the cases that were signed with a release, or else those
// that lie with the skill's own files.
func (w *workspace) casesOf(ctx context.Context, item *doctor.Item) ([]eval.Case, error) {
	entry, dir := w.lock.Skills[item.Name], filepath.Dir(item.Path)
	if entry.Signature != "" && entry.OCI != "" {
		vetted, err := w.releases.Restore(ctx, pinOf(entry))
		if err != nil {
			return nil, err
		}
		if signed := vetted.Signature; signed != nil && signed.Release != nil && len(signed.Release.Evals.Cases) > 0 {
			return signedCases(signed.Release.Evals)
		}
	}
	if want := w.wants.Skills[item.Name]; entry.Local {
		// Installing left the evals folder behind.
		spec, err := source.Parse(want.Source, source.Context{Dir: w.scope.Root})
		if own := filepath.Join(spec.Location, want.Path); err == nil && spec.Kind == source.Folder && w.maySend(own) == nil {
			dir = own
		}
	}
	found, err := eval.FindCases(dir, item.Name, manifestIn(dir).Evals.File)
	if err != nil || found.Project != "" || w.maySend(found.Path) != nil {
		return nil, nil //nolint:nilerr // the skill is reported as untested
	}
	return eval.ReadCases(found.Path)
}

// signedCases holds a publisher's cases to the limits of a file of them, as each costs calls.
func signedCases(evals signing.Evals) ([]eval.Case, error) {
	cases := make([]eval.Case, len(evals.Cases))
	for i, c := range evals.Cases {
		cases[i] = eval.Case{Query: c.Query, ShouldTrigger: c.ShouldTrigger, Origin: c.Origin}
	}
	return eval.ParseCases("its signed cases", eval.FormatCases(cases))
}

// manifestIn returns the manifest in dir, or an empty one if there is none that can be read.
func manifestIn(dir string) skill.Manifest {
	data, _ := yamlfile.Read(filepath.Join(dir, skill.ManifestFile))
	manifest, _ := skill.ParseManifest(data)
	return manifest
}
