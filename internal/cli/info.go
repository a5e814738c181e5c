package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

func infoCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "info",
		Args:    "SOURCE",
		Summary: "Describe a skill without installing it",
		Details: "For a source that holds several skills, it lists them.",
		JSON:    []any{pkgmgr.Inspection{}, offer{}},
		Examples: `# See the newest version, who signed it and what it can do
skillpm info ghcr.io/acme/skills/notes

# List the skills in a repository
skillpm info anthropics/skills

# Describe one of them
skillpm info anthropics/skills --skill pdf`,
		Flags: []cli.Flag{skillFlag(), policyFlag(), offlineFlag()},
		Run:   action(runInfo),
	}
}

// An offer is the skills of a source that holds several. It is an error so that
// it can end the choosing of one.
type offer struct {
	Source string           `json:"source"`
	Skills []source.Listing `json:"skills"`
}

func (o *offer) Error() string { return o.Source + " holds several skills" }

func runInfo(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	selection := pkgmgr.Selection{
		Skills: s.Flags.StringSlice("skill"),
		Pick:   func(from string, listed []source.Listing) ([]int, error) { return nil, &offer{from, listed} },
	}
	inspection, err := manager.Inspect(s.Context, s.Args[0], pkgmgr.InspectOptions{Selection: selection, Versions: true})
	if several, ok := errors.AsType[*offer](err); ok {
		return s.Emit(several, func() { s.printOffer(several) })
	}
	if err != nil {
		return err
	}
	return s.Emit(inspection, func() { s.printInspection(inspection) })
}

func (s *session) printOffer(several *offer) {
	table := s.Out.Table()
	table.Overflow = term.Cut
	for _, listing := range several.Skills {
		table.Row(term.Bold.Text(listing.Name), oneLine(listing.Description))
	}
	table.Print()
	s.Out.Printf("%s in %s; describe one with --skill NAME\n", count(len(several.Skills), "skill"), several.Source)
}
