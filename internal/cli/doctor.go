package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
)

func doctorCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "doctor",
		Summary: "Find what stops Claude Code from loading things",
		Details: `Examines the skills, commands, subagents, hooks, CLAUDE.md and memory of this
project and of your personal scope, whether or not skillpm put them there, and
gives each finding with its fix. It changes nothing, and exits 3 on an error.`,
		JSON: []any{doctor.Report{}},
		Examples: `# Find out why a skill does not trigger
skillpm doctor

# List what Claude Code loads here, for a script
skillpm doctor --json`,
		Run: action(runDoctor),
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
	kinds := map[doctor.Kind]int{}
	for _, item := range report.Items {
		kinds[item.Kind]++
	}
	var found tally
	found.add(report.Findings)
	err = s.Emit(report, func() {
		for _, finding := range report.Findings {
			s.printFinding(finding)
		}
		if len(report.Findings) > 0 {
			s.Out.Printf("\n")
		}
		s.printListing(report.Listing)
		s.Out.Printf("Claude Code loads %s, %s and %s: %s\n",
			count(kinds[doctor.Skill], "skill"), count(kinds[doctor.Command], "command"), count(kinds[doctor.Subagent], "subagent"), found)
	})
	return cmp.Or(err, s.verdict(found, ""))
}

func (s *session) printListing(listing doctor.Listing) {
	if len(listing.Largest) == 0 {
		return
	}
	const cells = 20
	s.Out.Printf("The skill listing takes %d characters, about %d of them for built-in skills\n", listing.Used, listing.BuiltIn)
	table := s.Out.Table()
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
	s.Out.Printf("  largest: %s\n\n", strings.Join(largest, ", "))
}
