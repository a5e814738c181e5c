package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func searchCommand() *command {
	return &command{
		name:    "search",
		args:    "WORDS…",
		summary: "Find skills in a registry",
		details: `It searches the registry that skills.yaml or your configuration names, for
skills that have every word. A skillpm-registry ranks them by name, description
and text. On any other, skillpm looks through the catalog, if there is one.`,
		json: "{registry, searched, total, skills: [{name, source, version, description, yanked}]}",
		examples: []example{
			{"skillpm search meeting notes", "Search your usual registry"},
			{"skillpm search 회의 --registry skills.example.com", "Search another, and find 회의록 too"},
		},
		flags: []cli.Flag{
			&cli.StringFlag{Name: "registry", Usage: "search `HOST`, or only HOST/NAMESPACE"},
			&cli.IntFlag{Name: "limit", Value: 20, Usage: "show at most `N` skills"},
		},
		run: runSearch,
	}
}

func runSearch(s *session) error {
	options := pkgmgr.SearchOptions{Registry: s.flags.String("registry"), Limit: s.flags.Int("limit")}
	if options.Limit < 1 {
		return fault.Usage("--limit cannot be %d", options.Limit).Hint("give 1 or more")
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	query := strings.Join(s.args, " ")
	matches, err := manager.Search(s.ctx, query, options)
	if err != nil {
		return err
	}
	return s.emit(matches, func() {
		table := s.out.Table()
		table.Fit = true
		for _, match := range matches.Skills {
			version := term.Plain.Text(match.Version)
			if match.Yanked {
				version = term.Red.Text(match.Version + " yanked")
			}
			table.Row(term.Bold.Text(match.Source), version, strings.Join(strings.Fields(match.Description), " "))
		}
		table.Print()
		if matches.Total == 0 {
			s.note("No skill in %s matches %q", matches.Registry, query)
		} else if matches.Total > len(matches.Skills) {
			s.note("These are %d of %s; add a word, or raise --limit", len(matches.Skills), count(matches.Total, "skill"))
		}
		switch matches.Searched {
		case pkgmgr.SearchedDescriptions:
			s.note("This registry has no search, so only the names and descriptions in its catalog were read")
		case pkgmgr.SearchedNames:
			s.note("This registry has no search, so only the names in its catalog were read")
		}
	})
}
