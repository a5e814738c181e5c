package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr"
)

func updateCommand() *command {
	return &command{
		name:    "update",
		args:    "[NAME…]",
		summary: "Move skills to the newest versions allowed",
		details: `Only the named skills move, and the dependencies that they force. With no NAME,
all do. A new signer, a new capability or a changed hook needs your consent.`,
		json: planJSON,
		examples: []example{
			{"skillpm update --dry-run", "See what would change"},
			{"skillpm update meeting-notes", "Update one skill, and leave the rest"},
			{"skillpm update meeting-notes --latest", "Go past the range in skills.yaml"},
		},
		flags: withScope(append([]cli.Flag{
			&cli.BoolFlag{Name: "latest", Usage: "ignore the ranges in skills.yaml, and rewrite them"},
		}, fetchingFlags()...)...),
		run: func(s *session) error {
			return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Update(s.ctx, pkgmgr.UpdateOptions{Options: options, Names: s.args, Latest: s.flags.Bool("latest")})
			})
		},
	}
}
