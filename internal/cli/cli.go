// Package cli is skillpm's commands: their flags, questions and text. The work
// itself is done by pkgmgr and the packages beneath it, which never print.
//
// Each command has a file with a function that returns its [cmdline.Command],
// and a line in [rootCommand]; cache.go is the shortest. A command is given a
// [session], calls one operation, and emits the result.
//
// Commands are tested from the outside, by the scripts in testdata/script.
package cli

import (
	"slices"

	"github.com/skillpm/skillpm/internal/cmdline"
)

// Main runs the process's command line and returns its exit code.
func Main() int {
	paceCollector()
	return cmdline.Main(rootCommand())
}

// rootCommand holds every command. Help, completion and docs/commands.md are
// all made from it.
func rootCommand() *cmdline.Command {
	return cmdline.Link(&cmdline.Command{
		Name:    "skillpm",
		Summary: "A package manager for Agent Skills",
		Examples: `# Add a skill from GitHub to this project
skillpm install anthropics/skills --skill pdf

# Restore what skills.lock pins, in a fresh clone
skillpm install

# See a command's flags and examples
skillpm publish --help

# See which skillpm this is
skillpm --version`,
		Flags: cmdline.OutputFlags(),
		Subcommands: slices.Concat(
			under("Use skills",
				installCommand(), removeCommand(), updateCommand(), listCommand(), outdatedCommand(), diffCommand()),
			under("Find skills",
				searchCommand(), infoCommand(), importCommand()),
			under("Write and publish skills",
				initCommand(), checkCommand(), evalCommand(), tuneCommand(), packCommand(), keygenCommand(), publishCommand(), yankCommand()),
			under("Vet and approve skills",
				verifyCommand(), auditCommand(), trustCommand(), promoteCommand()),
			under("Set up",
				doctorCommand(), mapCommand(), loginCommand(), logoutCommand(), cacheCommand(), completionCommand()),
		),
		Instead: map[string]string{
			"ci":       "skillpm install --locked",
			"export":   "skillpm install --scope claude-ai",
			"find":     "skillpm search",
			"lint":     "skillpm check",
			"new":      "skillpm init",
			"package":  "skillpm pack",
			"push":     "skillpm publish",
			"restore":  "skillpm install",
			"serve":    "skillpm-registry serve",
			"show":     "skillpm info",
			"sync":     "skillpm install",
			"test":     "skillpm eval",
			"upgrade":  "skillpm update",
			"validate": "skillpm check",
		},
	})
}

func under(heading string, commands ...*cmdline.Command) []*cmdline.Command {
	for _, command := range commands {
		command.Heading = heading
	}
	return commands
}
