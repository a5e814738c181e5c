package cli

import (
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func removeCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "remove",
		Aliases: []string{"uninstall", "rm"},
		Args:    "NAME…",
		Summary: "Remove skills, and dependencies that nothing else needs",
		Details: "Only what skillpm installed, and nobody has changed since, is deleted.",
		JSON:    []any{pkgmgr.Plan{}},
		Examples: `# Remove a skill from this project
skillpm remove meeting-notes

# Remove a personal skill that you edited, keeping a backup
skillpm remove -g pdf --force`,
		Flags:    withScope(changeFlags()...),
		Complete: lockedNames,
		Run: action(func(s *session) error {
			return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Remove(s.Context, options, s.Args...)
			})
		}),
	}
}
