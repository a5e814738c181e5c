package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

func installCommand() *command {
	return &command{
		name:    "install",
		aliases: []string{"add"},
		args:    "[SOURCE…]",
		summary: "Add skills, or restore them from the lock",
		details: `Each SOURCE is added to skills.yaml, pinned in skills.lock and installed. It can
be a folder or an archive, a git repository, a release in a registry, or a site
with an index of skills. With no SOURCE, the scope gets exactly what the lock
pins.

Nothing from a skill is run. A file that you have changed is never replaced,
unless you pass --force, which keeps a backup.`,
		json: planJSON,
		examples: []example{
			{"skillpm install", "Restore a fresh clone"},
			{"skillpm install anthropics/skills --skill pdf", "Take one skill from a repository on GitHub"},
			{"skillpm install ghcr.io/acme/skills/meeting-notes@^1.2", "Take a signed release and its dependencies"},
			{"skillpm install ./skills --all --agent claude-code --agent codex", "Install the project's own skills for two agents"},
			{"skillpm install ./skills/meeting-notes --scope claude-ai", "Make a zip to upload to claude.ai"},
			{"skillpm install --locked", "In CI, fail if the lock is out of date"},
		},
		flags: withScope(append([]cli.Flag{
			skillFlag(),
			&cli.BoolFlag{Name: "all", Usage: "take every skill in the source"},
			&cli.StringFlag{Name: "as", Usage: "install under another `NAME`"},
			&cli.StringSliceFlag{Name: "agent", Aliases: []string{"a"}, Usage: "also install for `AGENT`: " + oneOf(scope.AgentNames())},
			&cli.BoolFlag{Name: "locked", Usage: "fail rather than change skills.yaml or skills.lock"},
		}, fetchingFlags()...)...),
		run: runInstall,
	}
}

func runInstall(s *session) error {
	options := pkgmgr.InstallOptions{Sources: s.args, Selection: s.selection(), As: s.flags.String("as"), Agents: s.flags.StringSlice("agent")}
	switch {
	case len(s.args) == 0 && (options.All || options.As != "" || len(options.Skills) > 0):
		return s.command.misused("--skill, --all and --as need a SOURCE")
	case options.All && len(options.Skills) > 0:
		return fault.Usage("--all and --skill cannot go together").Hint("leave one out")
	}
	return s.change(func(manager *pkgmgr.Manager, common pkgmgr.Options) (*pkgmgr.Plan, error) {
		options.Options = common
		return manager.Install(s.ctx, options)
	})
}

// selection reads --skill and --all. On a terminal, a picker stands in for them.
func (s *session) selection() pkgmgr.Selection {
	selection := pkgmgr.Selection{Skills: s.flags.StringSlice("skill"), All: s.flags.Bool("all")}
	if !s.mayAsk() {
		return selection
	}
	selection.Pick = func(from string, listed []source.Listing) ([]int, error) {
		options := make([]term.Option, len(listed))
		for i, listing := range listed {
			options[i] = term.Option{Name: listing.Name, Description: listing.Description}
		}
		return s.pick("Which skills from "+from+"?", options, "choose with --skill NAME")
	}
	return selection
}
