package cli

import (
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func outdatedCommand() *command {
	return &command{
		name:    "outdated",
		summary: "Show which skills have newer versions",
		details: "WANTED is what `update` would take, and LATEST what `update --latest` would.\n" +
			"Both say \"gone\" for a skill that its source has dropped or moved.",
		json:     "{skills: [{name, current, wanted, latest, yanked, yank_reason}]}",
		examples: []example{{"skillpm outdated", "Ask each source what it has now"}},
		flags:    withScope(policyFlag()),
		run:      runOutdated,
	}
}

func runOutdated(s *session) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	behind, err := manager.Outdated(s.ctx, choice)
	if err != nil {
		return err
	}
	result := struct {
		Skills []pkgmgr.Outdated `json:"skills"`
	}{behind}
	return s.emit(result, func() {
		if len(behind) == 0 {
			s.out.Printf("Everything is up to date\n")
			return
		}
		table := s.out.Table("SKILL", "CURRENT", "WANTED", "LATEST")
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
