package cli

import (
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/skill/check"
)

func doctorCommand() *command {
	return &command{
		name:    "doctor",
		summary: "Find what stops Claude Code from loading things",
		details: `Examines the skills, commands, subagents, hooks, CLAUDE.md and memory of this
project and of your personal scope, whether or not skillpm put them there, and
gives each finding with its fix. It changes nothing, and exits 3 on an error.`,
		json: "{items, listing: {used, built_in, budgets, largest}, findings: [{rule, severity, file, line, cause, remedy, fixable}]}",
		examples: []example{
			{"skillpm doctor", "Find out why a skill does not trigger"},
			{"skillpm doctor --json", "List what Claude Code loads here, for a script"},
		},
		run: runDoctor,
	}
}

func runDoctor(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	report, err := manager.Doctor()
	if err != nil {
		return err
	}
	kinds, severities := map[doctor.Kind]int{}, map[check.Severity]int{}
	for _, item := range report.Items {
		kinds[item.Kind]++
	}
	for _, finding := range report.Findings {
		severities[finding.Severity]++
	}
	err = s.emit(report, func() {
		for _, finding := range report.Findings {
			s.out.Printf("%s %s\n  %s\n", severityLabel(string(finding.Severity)), finding, finding.Remedy)
		}
		if len(report.Findings) > 0 {
			s.out.Printf("\n")
		}
		s.printListing(report.Listing)
		s.out.Printf("Claude Code loads %s, %s and %s: %s, %s\n",
			count(kinds[doctor.Skill], "skill"), count(kinds[doctor.Command], "command"), count(kinds[doctor.Subagent], "subagent"),
			count(severities[check.Error], "error"), count(severities[check.Warning], "warning"))
	})
	switch {
	case err != nil || severities[check.Error] == 0:
		return err
	case s.quiet: // nothing else has said what is wrong
		return fault.Refuse("%s", report.Findings[0]).Hint("%s", report.Findings[0].Remedy)
	}
	return fault.Refuse("found %s", count(severities[check.Error], "error"))
}

func severityLabel(severity string) term.Text {
	styles := map[string]term.Style{"error": term.Red, "warning": term.Yellow, "note": term.Dim}
	return styles[severity].Text(severity + ":")
}

func (s *session) printListing(listing doctor.Listing) {
	if len(listing.Largest) == 0 {
		return
	}
	const cells = 20
	s.out.Printf("The skill listing takes %d characters, about %d of them for built-in skills\n", listing.Used, listing.BuiltIn)
	table := s.out.Table()
	table.Indent = 2
	for _, budget := range listing.Budgets {
		limit := max(budget.Limit, 1)
		filled, style, verdict := min(cells, listing.Used*cells/limit), term.Green, ""
		if len(budget.NameOnly) > 0 {
			style, verdict = term.Yellow, fmt.Sprintf("%d listed by name only", len(budget.NameOnly))
		}
		bar := style.Text(strings.Repeat("█", filled) + strings.Repeat("░", cells-filled))
		table.Row(budget.Context+" context", bar, fmt.Sprintf("%d%% of %d", listing.Used*100/limit, budget.Limit), verdict)
	}
	table.Print()
	var largest []string
	for _, share := range listing.Largest {
		largest = append(largest, fmt.Sprintf("%s %d", share.Name, share.Used))
	}
	s.out.Printf("  largest: %s\n\n", strings.Join(largest, ", "))
}
