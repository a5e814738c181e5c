package cli

import (
	"strings"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func diffCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "diff",
		Args:    "NAME [SOURCE]",
		Summary: "Show your edits to a skill, or what another version changes",
		Details: "SOURCE may also be just a version, a range, `latest`, or a git `#REF`.",
		JSON:    []any{diffResult{}},
		Examples: `# See what you have changed
skillpm diff meeting-notes

# Review a version before you take it
skillpm diff meeting-notes 2.0.0`,
		Flags:    withScope(offlineFlag(), policyFlag()),
		Complete: lockedNames,
		Run:      action(runDiff),
	}
}

type diffResult struct {
	Files []pkgmgr.FileDiff `json:"files"`
}

func runDiff(s *session) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	diffs, err := manager.Diff(s.Context, choice, s.Args[0], s.Arg(1, ""))
	if err != nil {
		return err
	}
	result := diffResult{diffs}
	return s.Emit(result, func() {
		if len(diffs) == 0 {
			s.Note("No differences")
		}
		styles := map[byte]term.Style{'+': term.Green, '-': term.Red, '@': term.Cyan}
		for _, diff := range diffs {
			if diff.Patch == "" {
				s.Out.Printf("%s\n", term.Bold.Text(diff.Path+": "+diff.Status+" (not shown)"))
			}
			for line := range strings.Lines(diff.Patch) {
				s.Out.Printf("%s\n", styles[line[0]].Lines(strings.TrimSuffix(line, "\n")))
			}
		}
	})
}
