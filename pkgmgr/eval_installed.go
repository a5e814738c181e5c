package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/pkgmgr/release"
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

// A shelf is one scope, as a source of cases for the skills in it.
type shelf struct {
	*scope.Scope
	lock  *lockfile.Lock
	wants *lockfile.Wants
}

// EvalInstalled runs the cases of every skill that Claude Code loads in a scope,
// with all of them on offer, the listing held to its budget, and CLAUDE.md in
// context. A project's session also loads the personal skills, so they take part.
func (m *Manager) EvalInstalled(ctx context.Context, kind scope.Kind, options EvalOptions) (InstalledEvaluation, error) {
	e := InstalledEvaluation{Untested: []string{}, Threshold: cmp.Or(options.Threshold, eval.DefaultThreshold)}
	here, err := m.openShelf(kind)
	if err != nil {
		return e, err
	}
	personal, err := m.openShelf(scope.Personal)
	if err != nil {
		return e, err
	}
	claudeDir, err := config.ClaudeDir()
	if err != nil {
		return e, err
	}
	reader, err := m.releases(here.Project)
	if err != nil {
		return e, err
	}
	exam := doctor.Examine(doctor.Places{Project: here.Project, Personal: claudeDir, Home: here.Home})
	stage := judge.Stage{Budget: float64(exam.Listing.Budgets[0].Limit) / listing.SmallBudget}
	if stage.Context, err = here.memory(); err != nil {
		return e, err
	}

	type member struct {
		eval.Suite
		item *doctor.Item
		from *shelf
	}
	var members []*member
	for _, item := range exam.Items {
		from := here
		if item.Personal {
			from = personal
		}
		if !item.Listed {
			continue
		}
		if err := from.holds(item.Path); err != nil {
			return e, err
		}
		// A command in a subfolder is named folder:name, which no folder can be on Windows.
		entry := listing.Entry{Name: strings.ReplaceAll(item.Name, ":", "-"), Description: item.Text}
		stage.Skills = append(stage.Skills, entry)
		if item.Kind == doctor.Skill {
			members = append(members, &member{eval.Suite{Skill: entry}, item, from})
		}
	}
	err = each(ctx, m, "Reading cases", networkWorkers, members, func(ctx context.Context, s *member) (err error) {
		if s.Cases, err = m.installedCases(ctx, reader, s.from, s.item); err != nil {
			return fmt.Errorf("%s: %w", s.item.Name, err)
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	var suites []eval.Suite
	for _, s := range members {
		if slices.ContainsFunc(s.Cases, func(c eval.Case) bool { return !c.IsCommand() }) {
			suites = append(suites, s.Suite)
		} else {
			e.Untested = append(e.Untested, s.item.Name)
		}
	}
	if len(suites) == 0 {
		return e, fault.New("the skills here have %w", ErrNoCases).Hint("cases come with a signed release, or from a local skill's evals folder")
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

func (m *Manager) openShelf(kind scope.Kind) (s *shelf, err error) {
	s = &shelf{lock: new(lockfile.Lock), wants: new(lockfile.Wants)}
	if s.Scope, err = scope.Locate(scope.Choice{Kind: kind}, m.Dir, m.Config.Dir); err != nil {
		return nil, err
	}
	data, err := s.read(lockfile.LockName)
	if data != nil {
		s.lock, err = lockfile.ParseLock(lockfile.LockName, data)
	}
	if err == nil {
		data, err = s.read(lockfile.WantsName)
	}
	if err == nil && data != nil {
		s.wants, err = lockfile.ParseWants(lockfile.WantsName, data)
	}
	return s, err
}

// read returns nothing for a file that is not there.
func (s *shelf) read(name string) ([]byte, error) {
	path, err := s.Follow(name)
	if err != nil {
		return nil, err
	}
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (s *shelf) memory() (string, error) {
	data, err := s.read(s.Memory())
	return strings.ToValidUTF8(string(data), "\ufffd"), err
}

// holds refuses a project's file that lies outside it, since what is read here is sent to a model.
func (s *shelf) holds(path string) error {
	target, err := scope.RealPath(path)
	if err == nil && s.Kind == scope.Project && !scope.Within(s.Root, target) {
		return fault.Refuse("%s leads outside the project", path).Hint("put the files in the project, or in your personal scope")
	}
	return err
}

// installedCases returns the cases that were signed with a release, or else those
// that lie with the skill's own files.
func (m *Manager) installedCases(ctx context.Context, reader *release.Reader, from *shelf, item *doctor.Item) ([]eval.Case, error) {
	entry, dir := from.lock.Skills[item.Name], filepath.Dir(item.Path)
	if entry.Signature != "" && entry.OCI != "" {
		vetted, err := reader.Restore(ctx, release.Pin{
			Repository: entry.OCI, Version: entry.Version, Manifest: entry.Manifest, Bundle: entry.Signature, Signer: signing.Signer(entry.Signer),
		})
		if err != nil {
			return nil, err
		}
		if signed := vetted.Signature; signed != nil && signed.Release != nil && len(signed.Release.Evals.Cases) > 0 {
			return signedCases(signed.Release.Evals)
		}
	}
	if want := from.wants.Skills[item.Name]; entry.Local {
		// Installing left the evals folder behind.
		spec, err := source.Parse(want.Source, source.Context{Dir: from.Root})
		if own := filepath.Join(spec.Location, want.Path); err == nil && spec.Kind == source.Folder && from.holds(own) == nil {
			dir = own
		}
	}
	found, ok := eval.FindCases(dir, item.Name)
	if named := manifestIn(dir).Evals.File; filepath.IsLocal(named) {
		if _, err := os.Stat(filepath.Join(dir, named)); err == nil {
			found, ok = eval.Location{Path: filepath.Join(dir, named)}, true
		}
	}
	if !ok || found.Project != "" || from.holds(found.Path) != nil {
		return nil, nil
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
