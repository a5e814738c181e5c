package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/memo"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/secrets"
)

// A Checked is the outcome of checking one skill.
type Checked struct {
	Dir      string          `json:"dir"`
	Findings []check.Finding `json:"findings"`
	Fixed    []check.Finding `json:"fixed,omitempty"`

	draft draft
}

// Check checks the skill at path or, if there is none, those under it that publish
// would take. With fix, it first repairs what has one right answer.
func (m *Manager) Check(ctx context.Context, path string, fix bool) ([]*Checked, error) {
	drafts, err := m.findDrafts(ctx, path)
	if err != nil {
		return nil, err
	}
	results := make([]*Checked, len(drafts))
	for i, found := range drafts {
		results[i] = &Checked{Dir: found.dir, draft: found}
	}
	checker := &checker{Manager: m}
	return results, each(ctx, m, "Checking", runtime.GOMAXPROCS(0), results, func(ctx context.Context, c *Checked) error {
		c.Findings = checker.findings(ctx, c.draft)
		fixable := slices.DeleteFunc(slices.Clone(c.Findings), func(f check.Finding) bool { return !f.Fixable })
		if !fix || len(fixable) == 0 {
			return nil
		}
		if err := repair(ctx, c.draft); err != nil {
			return err
		}
		c.Fixed, c.Findings = fixable, checker.findings(ctx, c.draft)
		return nil
	})
}

// A checker is one run of Check.
type checker struct {
	*Manager
	// hasOneOwner says of a project's file of cases whether only one skill could
	// own it. To tell takes a search of the project.
	hasOneOwner memo.Map[bool]
}

// findings returns all that would stop publish before it calls a model, and the warnings.
func (c *checker) findings(ctx context.Context, d draft) []check.Finding {
	var findings, more []check.Finding
	fetched, err := d.from.Fetch(ctx, d.Path)
	if err == nil {
		withoutOutput(fetched.Tree, d.Name, "")
		findings, err = check.Run(fetched.Tree)
	}
	if err != nil {
		return []check.Finding{asFinding("invalid-package", err)}
	}
	if err := secrets.Check(fetched.Tree); err != nil {
		more = append(more, asFinding("secret", err))
	}
	if err := c.checkCases(ctx, d); err != nil {
		more = append(more, asFinding("invalid-cases", err))
	}
	return slices.Insert(findings, 0, more...)
}

// checkCases passes a skill that has none, unless its manifest says that it has.
func (c *checker) checkCases(ctx context.Context, d draft) error {
	declared := manifestIn(d.dir).Evals.File
	found, err := eval.FindCases(d.dir, d.Name, declared)
	if errors.Is(err, eval.ErrNoCases) && declared == "" {
		return nil
	} else if err != nil {
		return err
	}
	isOwn, _ := c.hasOneOwner.Get(found.Path, func() (bool, error) { return c.claimCases(ctx, found, d.Name, nil) == nil, nil })
	if !isOwn {
		return nil
	}
	cases, err := eval.ReadCases(found.Path)
	return cmp.Or(err, checkQueries(found.Path, cases))
}

func asFinding(rule string, err error) check.Finding {
	return check.Finding{Rule: rule, Severity: check.Error, Cause: err.Error(), Remedy: cmp.Or(fault.HintOf(err), "correct it; the skill cannot be published as it is")}
}

func repair(ctx context.Context, d draft) error {
	fetched, err := d.from.Fetch(ctx, d.Path)
	if err != nil {
		return err
	}
	files := fetched.Tree.Files
	repairs, err := check.Fix(fetched.Tree)
	for _, r := range repairs {
		// On disk the file may be behind a link, or have its Korean name in another normal form.
		origin := files[slices.IndexFunc(files, func(f skill.File) bool { return f.Path == r.File })].Origin
		if r.Data != nil && err == nil {
			err = rewrite(filepath.Join(strings.TrimSuffix(d.dir, filepath.FromSlash(d.Path)), origin), r.Data)
		}
		if r.Rename != "" && err == nil {
			err = os.Rename(filepath.Join(d.dir, r.File), filepath.Join(d.dir, r.Rename))
		}
	}
	return err
}
