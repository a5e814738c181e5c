package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
)

// A Tuning is the search for a better description of one skill.
type Tuning struct {
	Skill string `json:"skill_name"`
	eval.Tuning
	Cost eval.Cost `json:"usage"`
	// Pending says whether Best differs from the description in File.
	Pending bool   `json:"-"`
	File    string `json:"-"`
	Written bool   `json:"written"`
}

// Tune looks for a better description of the skill at path. It changes no file.
func (m *Manager) Tune(ctx context.Context, path string, options EvalOptions, tuning eval.TuneOptions) (*Tuning, error) {
	s, err := m.openTriggering(ctx, path)
	if err != nil {
		return nil, err
	}
	suite, _, err := m.suiteOf(ctx, s, options)
	if err != nil {
		return nil, err
	}
	runner, err := m.newRunner(ctx, s.Name, options)
	if err != nil {
		return nil, err
	}
	tuning.Body = s.Document.Body
	outcome, err := runner.Tune(ctx, suite, tuning)
	if err != nil {
		return nil, err
	}
	return &Tuning{
		Skill: s.Name, Tuning: outcome, Cost: runner.Cost(),
		Pending: outcome.Best != s.entry().Description, File: filepath.Join(s.dir, skill.DocumentFile),
	}, nil
}

// Write puts the best description in SKILL.md. It reads the file afresh, so an
// edit made during the search is kept.
func (t *Tuning) Write() error {
	if !t.Pending {
		return nil
	}
	data, err := os.ReadFile(t.File)
	if err != nil {
		return err
	}
	if data, err = check.SetDescription(data, t.Best); err != nil {
		return fault.New("%s: %w", t.File, err).Hint("paste it in by hand")
	}
	if err := rewrite(t.File, data); err != nil {
		return err
	}
	t.Pending, t.Written = false, true
	return nil
}

// A Suggestion is a new file of cases that a model drafted.
type Suggestion struct {
	Skill string      `json:"skill_name"`
	File  string      `json:"eval_set"`
	Cases []eval.Case `json:"cases"`
	Cost  eval.Cost   `json:"usage"`
}

// SuggestCases has a model draft cases for the skill at path, and writes them
// where Eval will look. It replaces no cases but those that Init left to fill in.
func (m *Manager) SuggestCases(ctx context.Context, path string, options EvalOptions) (Suggestion, error) {
	s, err := m.openTriggering(ctx, path)
	if err != nil {
		return Suggestion{}, err
	}
	file, err := m.casesFile(ctx, s, options)
	if errors.Is(err, eval.ErrNoCases) {
		file, err = s.newCasesFile()
	}
	if err != nil {
		return Suggestion{}, err
	}
	existing, _ := eval.ReadCases(file)
	fromInit := len(existing) > 0 && !slices.ContainsFunc(existing, func(c eval.Case) bool { return !isPlaceholder(c) })
	if _, err := os.Lstat(file); err == nil && !fromInit {
		return Suggestion{}, fault.Refuse("%s already has cases, in %s", s.Name, m.relative(file)).Hint("name a new file for the drafts with --eval-set")
	}
	runner, err := m.newRunner(ctx, s.Name, options)
	if err != nil {
		return Suggestion{}, err
	}
	m.report(Event{Activity: "Drafting cases", Subject: s.Name})
	cases, err := runner.Suggest(ctx, s.entry(), s.Document.Body)
	if err != nil {
		return Suggestion{}, err
	}
	return Suggestion{s.Name, file, cases, runner.Cost()}, atomicfile.Write(file, eval.FormatCases(cases), 0o644)
}

// newCasesFile returns where the first cases go. A manifest or a link cannot put that outside the skill.
func (s subject) newCasesFile() (string, error) {
	file := filepath.Join(s.dir, cmp.Or(s.Manifest.Evals.File, eval.DefaultCasesFile))
	dir, _ := scope.RealPath(s.dir) // it has just been read
	place, err := scope.RealPath(file)
	if err == nil && !scope.Within(dir, place) {
		err = fault.New("the cases would go outside the skill, to %s", place).Hint("confirm the place with --eval-set")
	}
	return file, err
}

// openTriggering is openSubject for work that makes no sense on a skill that never triggers.
func (m *Manager) openTriggering(ctx context.Context, path string) (subject, error) {
	s, err := m.openSubject(ctx, path)
	if err == nil && neverTriggers(s.Document) {
		err = fmt.Errorf("the model is never offered %s, so it needs no trigger cases", s.Name)
	}
	return s, err
}
