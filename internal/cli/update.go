package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func updateCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "update",
		Args:    "[NAME…]",
		Summary: "Move skills to the newest versions allowed",
		Details: `Only the named skills move, and the dependencies that they force. With no NAME,
all do. A new signer, a new capability or a changed hook needs your consent.`,
		JSON: []any{pkgmgr.Plan{}},
		Examples: `# See what would change
skillpm update --dry-run

# Update one skill, and leave the rest
skillpm update meeting-notes

# Go past the range in skills.yaml
skillpm update meeting-notes --latest`,
		Flags: withScope(append([]cli.Flag{
			&cli.BoolFlag{Name: "latest", Usage: "ignore the ranges in skills.yaml, and rewrite them"},
		}, fetchingFlags()...)...),
		Complete: lockedNames,
		Run: action(func(s *session) error {
			return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Update(s.Context, pkgmgr.UpdateOptions{Options: options, Names: s.Args, Latest: s.Flags.Bool("latest")})
			})
		}),
	}
}
