package cli

import (
	"cmp"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/skill/check"
)

func checkCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "check",
		Args:    "[DIR]",
		Summary: "Find what is wrong with a skill",
		Details: `Checks the skill in DIR, or every skill under it, against the specification,
the way that Claude Code reads it, and what claude.ai accepts. It exits 3 on an
error; warnings and notes do not stop a release.`,
		JSON:  []any{checkResult{}},
		Flags: []cli.Flag{&cli.BoolFlag{Name: "fix", Usage: "repair what has one right answer, and nothing else"}},
		Examples: `# Check the skill here, or all of this project's
skillpm check

# Repair its encoding, quoting, indentation and fences
skillpm check meeting-notes --fix`,
		Run: action(runCheck),
	}
}

type checkResult struct {
	Skills   []*pkgmgr.Checked `json:"skills"`
	Errors   int               `json:"errors"`
	Warnings int               `json:"warnings"`
}

func runCheck(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	skills, err := manager.Check(s.Context, s.Arg(0, "."), s.Flags.Bool("fix"))
	if err != nil {
		return err
	}
	var found tally
	var hint string
	fixable := 0
	for _, checked := range skills {
		found.add(checked.Findings)
		for _, finding := range checked.Findings {
			if finding.Fixable {
				fixable++
				hint = "--fix repairs " + count(fixable, "finding")
			}
		}
	}
	err = s.Emit(checkResult{skills, found.errors, found.warnings}, func() {
		for _, checked := range skills {
			s.printFindings(checked)
		}
		s.Out.Printf("Checked %s: %s\n", count(len(skills), "skill"), found)
	})
	return cmp.Or(err, s.verdict(found, hint))
}

func (s *session) printFindings(checked *pkgmgr.Checked) {
	located := func(f check.Finding) check.Finding {
		f.File = fromHere(filepath.Join(checked.Dir, f.File))
		return f
	}
	for _, finding := range checked.Fixed {
		s.Out.Printf("%s %s\n", term.Green.Text("fixed:"), located(finding))
	}
	for _, finding := range checked.Findings {
		s.printFinding(located(finding))
	}
}
