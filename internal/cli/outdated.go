package cli

import (
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func outdatedCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "outdated",
		Summary: "Show which skills have newer versions",
		Details: "WANTED is what `update` would take, and LATEST what `update --latest` would.\n" +
			"Both say \"gone\" for a skill that its source has dropped or moved.",
		JSON: []any{outdatedResult{}},
		Examples: `# Ask each source what it has now
skillpm outdated`,
		Flags: withScope(policyFlag()),
		Run:   action(runOutdated),
	}
}

type outdatedResult struct {
	Skills []pkgmgr.Outdated `json:"skills"`
}

func runOutdated(s *session) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	behind, err := manager.Outdated(s.Context, choice)
	if err != nil {
		return err
	}
	result := outdatedResult{behind}
	return s.Emit(result, func() {
		if len(behind) == 0 {
			s.Out.Printf("Everything is up to date\n")
			return
		}
		table := s.Out.Table("SKILL", "CURRENT", "WANTED", "LATEST")
		for _, row := range behind {
			var yanked string
			if row.Yanked {
				yanked = "yanked " + row.YankReason
			}
			table.Row(row.Name, row.Current, term.Green.Text(row.Wanted), row.Latest, term.Red.Text(yanked))
		}
		table.Print()
	})
}
