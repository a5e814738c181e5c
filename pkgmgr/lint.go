package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/secrets"
)

// A Checked is the outcome of checking one skill.
type Checked struct {
	Dir      string          `json:"dir"`
	Findings []check.Finding `json:"findings"`
	Fixed    []check.Finding `json:"fixed,omitempty"`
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
		results[i] = &Checked{Dir: found.dir}
	}
	return results, each(ctx, m, "Checking", runtime.GOMAXPROCS(0), results, func(ctx context.Context, c *Checked) error {
		c.Findings = m.findings(ctx, c.Dir)
		fixable := slices.DeleteFunc(slices.Clone(c.Findings), func(f check.Finding) bool { return !f.Fixable })
		if !fix || len(fixable) == 0 {
			return nil
		}
		if err := repair(c.Dir); err != nil {
			return err
		}
		c.Fixed, c.Findings = fixable, m.findings(ctx, c.Dir)
		return nil
	})
}

// findings returns all that would stop publish before it calls a model, and the warnings.
func (m *Manager) findings(ctx context.Context, dir string) []check.Finding {
	var findings []check.Finding
	tree, err := skill.CollectDir(dir)
	if err == nil {
		findings, err = check.Run(tree)
	}
	if err != nil {
		return []check.Finding{asFinding("invalid-package", err)}
	}
	var more []check.Finding
	if err := secrets.Check(tree); err != nil {
		more = append(more, asFinding("secret", err))
	}
	if err := m.checkCases(ctx, dir, tree); err != nil {
		more = append(more, asFinding("invalid-cases", err))
	}
	return slices.Insert(findings, 0, more...)
}

func (m *Manager) checkCases(ctx context.Context, dir string, tree *skill.Tree) error {
	manifest := manifestIn(dir)
	name := skill.Peek(skill.Dir(dir), ".", tree.Folder).Name
	file, err := m.casesFile(ctx, dir, name, manifest, EvalOptions{})
	if errors.Is(err, ErrNoCases) && manifest.Evals.File == "" {
		return nil
	}
	if err == nil {
		_, err = eval.ReadCases(file)
	}
	return err
}

func asFinding(rule string, err error) check.Finding {
	return check.Finding{Rule: rule, Severity: check.Error, Cause: err.Error(), Remedy: cmp.Or(fault.HintOf(err), "correct it; the skill cannot be published as it is")}
}

func repair(dir string) error {
	tree, err := skill.CollectDir(dir)
	if err != nil {
		return err
	}
	repairs, err := check.Fix(tree)
	for _, r := range repairs {
		// On disk, a Korean name may be in another normal form than in the tree.
		i := slices.IndexFunc(tree.Files, func(f skill.File) bool { return f.Path == r.File })
		if r.Data != nil && err == nil {
			err = rewrite(filepath.Join(dir, tree.Files[i].Origin), r.Data)
		}
		if r.Rename != "" && err == nil {
			err = os.Rename(filepath.Join(dir, r.File), filepath.Join(dir, r.Rename))
		}
	}
	return err
}
