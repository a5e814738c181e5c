package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func importCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "import",
		Summary: "Take over what `npx skills` or `gh skill` installed",
		Details: `Each of their skills is added to skills.yaml and pinned to the commit that is on
disk, or else to the closest one. The agents are those whose folders hold them.

A folder or link with the pinned files is adopted as it is, and one that only its
installer has changed gets them. Any other is named and left alone, with exit
code 3; --force installs the pinned files and keeps a backup.`,
		JSON: []any{pkgmgr.Plan{}},
		Examples: `# See what would be imported, and what differs
skillpm import --dry-run

# Take over this project's skills
skillpm import

# Take over your personal skills
skillpm import -g

# Include skills that came from a folder outside the project
skillpm import --allow-path ../team-skills`,
		Flags: withScope(append([]cli.Flag{
			&cli.StringSliceFlag{Name: "allow-path", Usage: "let skills come from `DIR`, outside the project"},
		}, fetchingFlags()...)...),
		Run: action(runImport),
	}
}

func runImport(s *session) error {
	return s.change(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
		return manager.Import(s.Context, pkgmgr.ImportOptions{Options: options, AllowPaths: s.Flags.StringSlice("allow-path")})
	})
}
