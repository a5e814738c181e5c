package cli

import (
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func diffCommand() *command {
	return &command{
		name:    "diff",
		args:    "NAME [SOURCE]",
		summary: "Show your edits to a skill, or what another version changes",
		details: "SOURCE may also be just a version, a range, `latest`, or a git `#REF`.",
		json:    "{files: [{path, status, patch}]}",
		examples: []example{
			{"skillpm diff meeting-notes", "See what you have changed"},
			{"skillpm diff meeting-notes 2.0.0", "Review a version before you take it"},
		},
		flags: withScope(offlineFlag(), policyFlag()),
		run:   runDiff,
	}
}

func runDiff(s *session) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	diffs, err := manager.Diff(s.ctx, choice, s.args[0], s.arg(1, ""))
	if err != nil {
		return err
	}
	result := struct {
		Files []pkgmgr.FileDiff `json:"files"`
	}{diffs}
	return s.emit(result, func() {
		if len(diffs) == 0 {
			s.note("No differences")
		}
		styles := map[byte]term.Style{'+': term.Green, '-': term.Red, '@': term.Cyan}
		for _, diff := range diffs {
			if diff.Patch == "" {
				s.out.Printf("%s\n", term.Bold.Text(diff.Path+": "+diff.Status+" (not shown)"))
			}
			for line := range strings.Lines(diff.Patch) {
				s.out.Printf("%s\n", styles[line[0]].Lines(strings.TrimSuffix(line, "\n")))
			}
		}
	})
}
