package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func yankCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "yank",
		Args:    "SOURCE@VERSION",
		Summary: "Withdraw a published version",
		Details: `Nothing is deleted. Installs and updates pass the version over, and a lock that
pins it still restores. A yank is signed, and counts if the release's signer or
a trusted one made it.`,
		JSON: []any{pkgmgr.Yanking{}},
		Examples: `# Withdraw a version
skillpm yank ghcr.io/acme/skills/notes@1.2.0 --reason "drops action items"

# Bring it back
skillpm yank ghcr.io/acme/skills/notes@1.2.0 --undo`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "reason", Usage: "tell those who have the version why, in `TEXT`"},
			&cli.BoolFlag{Name: "undo", Usage: "bring the version back"},
		}, signingFlags()...),
		Run: action(runYank),
	}
}

func runYank(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.YankOptions{Reason: s.Flags.String("reason"), Undo: s.Flags.Bool("undo")}
	if options.Credential, err = s.credential(); err != nil {
		return err
	}
	result, err := manager.Yank(s.Context, s.Args[0], options)
	if err != nil {
		return err
	}
	return s.Emit(result, func() {
		release := result.Repository + "@" + result.Version
		switch {
		case result.Yanked && !result.Unchanged:
			s.Out.Printf("Yanked %s\n", release)
		case result.Yanked:
			s.Out.Printf("%s is already yanked\n", release)
		case !result.Unchanged:
			s.Out.Printf("Brought back %s\n", release)
		default:
			s.Out.Printf("%s is not yanked\n", release)
		}
	})
}
