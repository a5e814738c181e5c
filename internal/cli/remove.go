package cli

import (
	"github.com/skillpm/skillpm/pkgmgr"
)

func removeCommand() *command {
	return &command{
		name:    "remove",
		aliases: []string{"uninstall", "rm"},
		args:    "NAME…",
		summary: "Remove skills, and dependencies that nothing else needs",
		details: "Only what skillpm installed, and nobody has changed since, is deleted.",
		json:    planJSON,
		examples: []example{
			{"skillpm remove meeting-notes", "Remove a skill from this project"},
			{"skillpm remove -g pdf --force", "Remove a personal skill that you edited, keeping a backup"},
		},
		flags: withScope(changeFlags()...),
		run: func(s *session) error {
			return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Remove(s.ctx, options, s.args...)
			})
		},
	}
}
