package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
)

func mapCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "map",
		Summary: "List the skills and commands in CLAUDE.md",
		Details: `Writes a marked block with one line for each skill and command of the scope,
saying when to use it. The block is appended the first time and replaced after
that. Nothing outside it is touched.`,
		JSON: []any{pkgmgr.Plan{}},
		Examples: `# Write the block once
skillpm map

# Also have install, update and remove keep it current
skillpm map --keep`,
		Flags: withScope(
			&cli.BoolFlag{Name: "keep", Usage: "set map: true in skills.yaml, to keep the block current"},
			&cli.BoolFlag{Name: "dry-run", Usage: "print the block, and change nothing"},
			offlineFlag(), policyFlag(),
		),
		Run: action(func(s *session) error {
			return s.changeAndReport(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Map(s.Context, options, s.Flags.Bool("keep"))
			}, s.printMap)
		}),
	}
}

func (s *session) printMap(plan *pkgmgr.Plan) {
	if len(plan.Changes) > 0 {
		s.printPlan(plan) // the scope was behind its lock
	}
	commands := 0
	for _, entry := range plan.Map {
		if entry.Kind == skillmap.Command {
			commands++
		}
	}
	mapped := count(len(plan.Map)-commands, "skill") + " and " + count(commands, "command")
	switch edited := strings.Join(plan.Edited, ", "); {
	case edited == "":
		s.Out.Printf("Nothing to do: the map has %s\n", mapped)
	case plan.Applied:
		s.Out.Printf("Mapped %s; updated %s\n", mapped, edited)
	default:
		for _, line := range skillmap.Render(plan.Map) {
			s.Out.Printf("%s\n", line)
		}
		s.Out.Printf("Would map %s, and update %s\n", mapped, edited)
	}
}
