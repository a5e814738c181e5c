package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr"
)

func importCommand() *command {
	return &command{
		name:    "import",
		summary: "Take over what `npx skills` or `gh skill` installed",
		details: `Each of their skills is added to skills.yaml and pinned to the commit that is on
disk, or else to the closest one. The agents are those whose folders hold them.

A folder or link with the pinned files is adopted as it is, and one that only its
installer has changed gets them. Any other is named and left alone, with exit
code 3; --force installs the pinned files and keeps a backup.`,
		json: "as for install, with imported: [{name, installer, match, files}]",
		examples: []example{
			{"skillpm import --dry-run", "See what would be imported, and what differs"},
			{"skillpm import", "Take over this project's skills"},
			{"skillpm import -g", "Take over your personal skills"},
			{"skillpm import --allow-path ../team-skills", "Include skills that came from a folder outside the project"},
		},
		flags: withScope(append([]cli.Flag{
			&cli.StringSliceFlag{Name: "allow-path", Usage: "let skills come from `DIR`, outside the project"},
		}, fetchingFlags()...)...),
		run: runImport,
	}
}

func runImport(s *session) error {
	return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
		return manager.Import(s.ctx, pkgmgr.ImportOptions{Options: options, AllowPaths: s.flags.StringSlice("allow-path")})
	})
}
