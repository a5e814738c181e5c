package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/registry"
)

func searchCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "search",
		Args:    "WORDS…",
		Summary: "Find skills in a registry",
		Details: `It searches the registry that skills.yaml or your config.yaml names, for
skills that have every word. A skillpm-registry ranks them by name, description
and text. On any other, skillpm reads its list of repositories, if it has one.`,
		JSON: []any{pkgmgr.Matches{}},
		Examples: `# Search your usual registry
skillpm search meeting notes

# Search another, and find 회의록 too
skillpm search 회의 --registry skills.example.com`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "registry", Usage: "search `HOST`, or only HOST/NAMESPACE"},
			&cli.IntFlag{Name: "limit", Value: 20, Usage: "show at most `N` skills", Action: cmdline.Within("limit", 1, registry.MaxSearchResults)},
		},
		Run: action(runSearch),
	}
}

func runSearch(s *session) error {
	options := pkgmgr.SearchOptions{Registry: s.Flags.String("registry"), Limit: s.Flags.Int("limit")}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	query := strings.Join(s.Args, " ")
	matches, err := manager.Search(s.Context, query, options)
	if err != nil {
		return err
	}
	return s.Emit(matches, func() {
		table := s.Out.Table()
		table.Overflow = term.Cut
		for _, match := range matches.Skills {
			version := term.Plain.Text(match.Version)
			if match.Yanked {
				version = term.Red.Text(match.Version + " yanked")
			}
			table.Row(term.Bold.Text(match.Source), version, oneLine(match.Description))
		}
		table.Print()
		if matches.Total == 0 {
			s.Note("No skill in %s matches %q", matches.Registry, query)
		} else if matches.Total > len(matches.Skills) {
			s.Note("These are %d of %s; add a word, or raise --limit", len(matches.Skills), count(matches.Total, "skill"))
		}
		switch matches.Searched {
		case pkgmgr.SearchedDescriptions:
			s.Note("This registry has no search, so only its skills' names and descriptions were read")
		case pkgmgr.SearchedNames:
			s.Note("This registry has no search, so only its skills' names were read")
		}
	})
}
