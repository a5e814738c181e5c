package cli

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/skill/check"
)

func checkCommand() *command {
	return &command{
		name:    "check",
		args:    "[DIR]",
		summary: "Find what is wrong with a skill",
		details: `Checks the skill in DIR, or every skill under it, against the specification,
the way that Claude Code reads it, and what claude.ai accepts. It exits 3 on an
error; warnings and notes do not stop a release.`,
		json:  "{skills: [{dir, findings: [{rule, severity, file, line, cause, remedy, fixable}], fixed}], errors, warnings}",
		flags: []cli.Flag{&cli.BoolFlag{Name: "fix", Usage: "repair what has one right answer, and nothing else"}},
		examples: []example{
			{"skillpm check", "Check the skill here, or all of this project's"},
			{"skillpm check meeting-notes --fix", "Repair its encoding, quoting, indentation and fences"},
		},
		run: runCheck,
	}
}

func runCheck(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	skills, err := manager.Check(s.ctx, s.arg(0, "."), s.flags.Bool("fix"))
	if err != nil {
		return err
	}
	counts, fixable := map[check.Severity]int{}, 0
	var first error
	for _, checked := range skills {
		for _, finding := range checked.Findings {
			counts[finding.Severity]++
			if finding.Fixable {
				fixable++
			}
			if first == nil && finding.Severity == check.Error {
				first = fault.Refuse("%s", finding).Hint("%s", finding.Remedy)
			}
		}
	}
	result := struct {
		Skills   []*pkgmgr.Checked `json:"skills"`
		Errors   int               `json:"errors"`
		Warnings int               `json:"warnings"`
	}{skills, counts[check.Error], counts[check.Warning]}
	err = s.emit(result, func() {
		for _, checked := range skills {
			s.printFindings(checked)
		}
		s.out.Printf("Checked %s: %s, %s\n", count(len(skills), "skill"), count(result.Errors, "error"), count(result.Warnings, "warning"))
	})
	switch {
	case err != nil || first == nil:
		return err
	case s.quiet:
		return first // nothing else has said what is wrong
	case fixable > 0:
		return fault.Refuse("found %s", count(result.Errors, "error")).Hint("--fix repairs %s", count(fixable, "finding"))
	}
	return fault.Refuse("found %s", count(result.Errors, "error"))
}

func (s *session) printFindings(checked *pkgmgr.Checked) {
	located := func(f check.Finding) check.Finding {
		f.File = fromHere(filepath.Join(checked.Dir, f.File))
		return f
	}
	for _, finding := range checked.Fixed {
		s.out.Printf("%s %s\n", term.Green.Text("fixed:"), located(finding))
	}
	styles := map[check.Severity]term.Style{check.Error: term.Red, check.Warning: term.Yellow, check.Note: term.Dim}
	for _, finding := range checked.Findings {
		s.out.Printf("%s %s\n  %s\n", styles[finding.Severity].Text(string(finding.Severity)+":"), located(finding), finding.Remedy)
	}
}

// fromHere shortens an absolute path that is under the working folder.
func fromHere(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
