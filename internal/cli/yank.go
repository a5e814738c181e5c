package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr"
)

func yankCommand() *command {
	return &command{
		name:    "yank",
		args:    "SOURCE@VERSION",
		summary: "Withdraw a published version",
		details: `Nothing is deleted. Installs and updates pass the version over, and a lock that
pins it still restores. A yank is signed, and counts if the release's signer or
a trusted one made it.`,
		json: "{source, version, yanked, reason, unchanged}",
		examples: []example{
			{`skillpm yank ghcr.io/acme/skills/notes@1.2.0 --reason "drops action items"`, "Withdraw a version"},
			{"skillpm yank ghcr.io/acme/skills/notes@1.2.0 --undo", "Bring it back"},
		},
		flags: append([]cli.Flag{
			&cli.StringFlag{Name: "reason", Usage: "tell those who have the version why, in `TEXT`"},
			&cli.BoolFlag{Name: "undo", Usage: "bring the version back"},
		}, signingFlags()...),
		run: runYank,
	}
}

func runYank(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.YankOptions{Reason: s.flags.String("reason"), Undo: s.flags.Bool("undo")}
	if options.Credential, err = s.credential(); err != nil {
		return err
	}
	result, err := manager.Yank(s.ctx, s.args[0], options)
	if err != nil {
		return err
	}
	return s.emit(result, func() {
		release := result.Repository + "@" + result.Version
		switch {
		case result.Yanked && !result.Unchanged:
			s.out.Printf("Yanked %s\n", release)
		case result.Yanked:
			s.out.Printf("%s is yanked already\n", release)
		case !result.Unchanged:
			s.out.Printf("Brought back %s\n", release)
		default:
			s.out.Printf("%s is not yanked\n", release)
		}
	})
}
