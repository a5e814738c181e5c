package cli

import (
	"errors"
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/urfave/cli/v2"
)

const inspectionJSON = "{name, version, description, source, manifest, commit, content, files, size, capabilities, uses, dependencies, " +
	"versions, signer, cosigners, approvers, release, workflow, yank, policies, refusal, verified, problem}"

func infoCommand() *command {
	return &command{
		name:    "info",
		args:    "SOURCE",
		summary: "Describe a skill without installing it",
		details: "For a source that holds several skills, it lists them.",
		json:    inspectionJSON + ", or {source, skills: [{name, path, description}]}",
		examples: []example{
			{"skillpm info ghcr.io/acme/skills/notes", "See the newest version, who signed it and what it can do"},
			{"skillpm info anthropics/skills", "List the skills in a repository"},
			{"skillpm info anthropics/skills --skill pdf", "Describe one of them"},
		},
		flags: []cli.Flag{skillFlag(), policyFlag(), offlineFlag()},
		run:   runInfo,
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
		Skills: s.flags.StringSlice("skill"),
		Pick:   func(from string, listed []source.Listing) ([]int, error) { return nil, &offer{from, listed} },
	}
	inspection, err := manager.Inspect(s.ctx, s.args[0], pkgmgr.InspectOptions{Selection: selection, Versions: true})
	if several, ok := errors.AsType[*offer](err); ok {
		return s.emit(several, func() { s.printOffer(several) })
	}
	if err != nil {
		return err
	}
	return s.emit(inspection, func() { s.printInspection(inspection) })
}

func (s *session) printOffer(several *offer) {
	table := s.out.Table()
	table.Fit = true
	for _, listing := range several.Skills {
		table.Row(term.Bold.Text(listing.Name), strings.Join(strings.Fields(listing.Description), " "))
	}
	table.Print()
	s.out.Printf("%s in %s; describe one with --skill NAME\n", count(len(several.Skills), "skill"), several.Source)
}
