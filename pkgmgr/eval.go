package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/listing"
)

// EvalOptions steer Eval, Tune, the publish gate and their kin. A zero field
// stands for the manifest's value, the user's configuration, or the default.
type EvalOptions struct {
	Judge   string // "claude" or "api"
	Model   string
	NoCache bool

	CasesFile   string
	Description string  // to test in place of the skill's own
	Threshold   float64 // the share of cases that must pass

	Runs        int
	TriggerRate float64
	Workers     int
	Timeout     time.Duration

	// Confirm is asked whether a file of cases that several skills could own is
	// this skill's. Without it, the answer is no.
	Confirm func(question string) (bool, error)
}

// An Evaluation is how one skill did on its trigger cases.
type Evaluation struct {
	eval.Report
	// Exempt marks a skill that the model may not load, so nothing was run.
	Exempt    bool      `json:"exempt,omitempty"`
	CasesFile string    `json:"eval_set,omitempty"`
	Threshold float64   `json:"threshold"`
	Cost      eval.Cost `json:"usage"`
}

// Err returns a refusal if the skill did not do well enough to be published.
func (e Evaluation) Err() error {
	if e.Exempt {
		return nil
	}
	return e.Gate(e.Threshold)
}

// errNoJudge is wrapped by the error for a machine that can reach no model.
var errNoJudge = errors.New("no judge")

// A subject is a skill that its author is working on.
type subject struct {
	*skill.Package
	dir string // absolute
}

func (s subject) entry() listing.Entry {
	return listing.Entry{Name: s.Name, Description: s.Document.Description(), WhenToUse: s.Document.Text("when_to_use")}
}

// neverTriggers reports whether the model is not offered the skill at all.
func neverTriggers(document *skill.Document) bool {
	return document == nil || document.Bool("disable-model-invocation")
}

// openSubject reads the skill at path, which is its folder, its SKILL.md, or a
// folder that holds no other skill.
func (m *Manager) openSubject(ctx context.Context, path string) (subject, error) {
	found, err := m.findDraft(ctx, path)
	if err != nil {
		return subject{}, err
	}
	s := subject{dir: found.dir}
	fetched, err := found.from.Fetch(ctx, found.Path)
	if err == nil {
		s.Package, err = skill.Inspect(fetched.Tree)
	}
	if err != nil {
		return subject{}, fmt.Errorf("%s: %w", filepath.Base(s.dir), err)
	}
	return s, nil
}

// Eval runs the trigger cases of the skill at path. That they passed is for
// [Evaluation.Err] to say; an error here means that they could not be run.
func (m *Manager) Eval(ctx context.Context, path string, options EvalOptions) (Evaluation, error) {
	s, err := m.openSubject(ctx, path)
	if err != nil {
		return Evaluation{}, err
	}
	return m.evaluate(ctx, s, options, func(string, []eval.Case) error { return nil })
}

// evaluate shows the cases to accept before anything is spent on them.
func (m *Manager) evaluate(ctx context.Context, s subject, options EvalOptions, accept func(file string, cases []eval.Case) error) (Evaluation, error) {
	e := Evaluation{Threshold: eval.DefaultThreshold}
	if threshold := s.Manifest.Evals.Threshold; threshold != nil {
		e.Threshold = *threshold
	}
	e.Threshold = cmp.Or(options.Threshold, e.Threshold)
	if e.Exempt = neverTriggers(s.Document); e.Exempt {
		e.Report = eval.Report{Skill: s.Name, Description: s.Description, Results: []eval.Result{}, NotScored: []eval.Case{}}
		return e, nil
	}
	suite, file, err := m.suiteOf(ctx, s, options)
	if err == nil {
		err = accept(file, suite.Cases)
	}
	if err != nil {
		return e, err
	}
	runner, err := m.newRunner(ctx, s.Name, options)
	if err != nil {
		return e, err
	}
	e.Report, err = runner.Run(ctx, suite)
	e.CasesFile, e.Cost = file, runner.Cost()
	return e, err
}

func (m *Manager) suiteOf(ctx context.Context, s subject, options EvalOptions) (suite eval.Suite, file string, err error) {
	suite.Skill = s.entry()
	suite.Skill.Description = cmp.Or(options.Description, suite.Skill.Description)
	if file, err = m.casesFile(ctx, s, options); err == nil {
		suite.Cases, err = eval.ReadCases(file)
	}
	if slices.ContainsFunc(suite.Cases, isPlaceholder) {
		err = fault.New("%s has %w yet: %s still says %q", s.Name, eval.ErrNoCases, m.relative(file), check.Placeholder+"…").
			Hint("write real queries there, or have a model draft them with `skillpm eval --suggest`")
	}
	return suite, file, err
}

// casesFile returns the file that was asked for, or else the one that can be found.
func (m *Manager) casesFile(ctx context.Context, s subject, options EvalOptions) (string, error) {
	if options.CasesFile != "" {
		return m.absolute(options.CasesFile), nil
	}
	found, err := eval.FindCases(s.dir, s.Name, s.Manifest.Evals.File)
	if err != nil {
		return "", err
	}
	return found.Path, m.claimCases(ctx, found, s.Name, options.Confirm)
}

// claimCases fails if the cases could be another skill's, and nobody confirms that they are not.
func (m *Manager) claimCases(ctx context.Context, found eval.Location, name string, confirm func(string) (bool, error)) error {
	if found.Project == "" {
		return nil
	}
	skills, err := m.findDrafts(ctx, found.Project)
	skills = slices.DeleteFunc(skills, func(d draft) bool {
		theirs, _ := eval.FindCases(d.dir, d.Name, manifestIn(d.dir).Evals.File)
		return theirs.Path != found.Path
	})
	if err != nil || len(skills) <= 1 {
		return err
	}
	if confirm != nil {
		if agreed, err := confirm(fmt.Sprintf("Are the cases in %s for %s?", m.relative(found.Path), name)); agreed || err != nil {
			return err
		}
	}
	return fault.New("%s has %w of its own, and %s could belong to any of %d skills", name, eval.ErrNoCases, m.relative(found.Path), len(skills)).
		Hint("name the file with --eval-set, or move it to evals/NAME/ for the skill that it tests")
}

func (m *Manager) newRunner(ctx context.Context, subject string, options EvalOptions) (*eval.Runner, error) {
	chosen, err := m.newJudge(ctx, cmp.Or(options.Judge, m.Config.Judge), cmp.Or(options.Model, m.Config.Model))
	if err != nil {
		return nil, err
	}
	return &eval.Runner{
		Judge: chosen, Store: m.Cache, Fresh: options.NoCache,
		Runs: options.Runs, TriggerRate: options.TriggerRate, Workers: options.Workers, Timeout: options.Timeout,
		Progress: func(done, total int) {
			m.report(Event{Activity: "Evaluating", Subject: subject, Done: done, Total: total})
		},
	}, nil
}

// newJudge prefers Claude Code, which is what the skill will meet.
func (m *Manager) newJudge(ctx context.Context, name, model string) (judge.Judge, error) {
	if name != "" && name != "claude" && name != "api" {
		return nil, fault.New("%q is not a judge", name).Hint("set judge to claude or api in your config.yaml")
	}
	program, err := exec.LookPath("claude")
	if err == nil && name != "api" {
		dir, err := config.ClaudeDir()
		if err != nil {
			return nil, err
		}
		return judge.NewClaude(ctx, program, model, filepath.Join(dir, "settings.json"), os.Environ())
	}
	if name == "claude" {
		return nil, fault.New("there is %w: `claude` is not on PATH", errNoJudge).Hint("install Claude Code, or use --judge api")
	}
	api, err := judge.NewAPI(model, os.Getenv)
	switch {
	case errors.Is(err, judge.ErrNoKey) && name == "":
		return nil, fault.New("there is %w to run the cases", errNoJudge).Hint("install Claude Code and log in, or set ANTHROPIC_API_KEY")
	case errors.Is(err, judge.ErrNoKey):
		return nil, fault.New("there is %w: %w", errNoJudge, err).Hint("set ANTHROPIC_API_KEY")
	}
	return api, err
}
