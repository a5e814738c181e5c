package cli

import (
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

func installCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "install",
		Aliases: []string{"add"},
		Args:    "[SOURCE…]",
		Summary: "Add skills, or restore them from the lock",
		Details: `Each SOURCE is added to skills.yaml, pinned in skills.lock and installed. It can
be a folder or an archive, a git repository, a release in a registry, or a site
with an index of skills. With no SOURCE, the scope gets exactly what the lock
pins.

Nothing from a skill is run. A file that you have changed is never replaced,
unless you pass --force, which keeps a backup.`,
		JSON: []any{pkgmgr.Plan{}},
		Examples: `# Restore a fresh clone
skillpm install

# Take one skill from a repository on GitHub
skillpm install anthropics/skills --skill pdf

# Take a signed release and its dependencies
skillpm install ghcr.io/acme/skills/meeting-notes@^1.2

# Install the project's own skills for two agents
skillpm install ./skills --all --agent claude-code --agent codex

# Make a zip to upload to claude.ai
skillpm install ./skills/meeting-notes --scope claude-ai

# In CI, fail if the lock is out of date
skillpm install --locked`,
		Flags: withScope(append([]cli.Flag{
			skillFlag(),
			&cli.BoolFlag{Name: "all", Usage: "take every skill in the source"},
			&cli.StringFlag{Name: "as", Usage: "install under another `NAME`"},
			&cli.StringSliceFlag{Name: "agent", Aliases: []string{"a"}, Usage: "also install for `AGENT`: " + english.WordSeries(scope.AgentNames(), "or")},
			&cli.BoolFlag{Name: "locked", Usage: "fail rather than change skills.yaml or skills.lock"},
		}, fetchingFlags()...)...),
		Run: action(runInstall),
	}
}

func runInstall(s *session) error {
	options := pkgmgr.InstallOptions{Sources: s.Args, Selection: s.selection(), As: s.Flags.String("as"), Agents: s.Flags.StringSlice("agent")}
	switch {
	case len(s.Args) == 0 && (options.All || options.As != "" || len(options.Skills) > 0):
		return s.Misused("--skill, --all and --as need a SOURCE")
	case options.All && len(options.Skills) > 0:
		return exclusive("--all", "--skill")
	}
	return s.change(func(manager *pkgmgr.Manager, common pkgmgr.Options) (*pkgmgr.Plan, error) {
		options.Options = common
		return manager.Install(s.Context, options)
	})
}

// selection reads --skill and --all. On a terminal, a picker stands in for them.
func (s *session) selection() pkgmgr.Selection {
	selection := pkgmgr.Selection{Skills: s.Flags.StringSlice("skill"), All: s.Flags.Bool("all")}
	if !s.mayAsk() || !s.Terminal.CanPick() {
		return selection
	}
	selection.Pick = func(from string, listed []source.Listing) ([]int, error) {
		options := make([]term.Option, len(listed))
		for i, listing := range listed {
			options[i] = term.Option{Name: listing.Name, Description: listing.Description}
		}
		return s.Terminal.Pick(s.Context, "Which skills from "+from+"?", options)
	}
	return selection
}
