package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
)

func mapCommand() *command {
	return &command{
		name:    "map",
		summary: "List the skills and commands in CLAUDE.md",
		details: `Writes a marked block with one line for each skill and command of the scope,
saying when to use it. The block is appended the first time and replaced after
that. Nothing outside it is touched.`,
		json: "{scope, map: [{name, kind, when}], edited, applied}",
		examples: []example{
			{"skillpm map", "Write the block once"},
			{"skillpm map --keep", "Also have install, update and remove keep it current"},
		},
		flags: withScope(
			&cli.BoolFlag{Name: "keep", Usage: "set map: true in skills.yaml, to keep the block current"},
			&cli.BoolFlag{Name: "dry-run", Usage: "print the block, and change nothing"},
			offlineFlag(), policyFlag(),
		),
		run: func(s *session) error {
			return s.changeAndReport(func(manager *pkgmgr.Manager, options pkgmgr.Options) (*pkgmgr.Plan, error) {
				return manager.Map(s.ctx, options, s.flags.Bool("keep"))
			}, s.printMap)
		},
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
		s.out.Printf("Nothing to do: the map has %s\n", mapped)
	case plan.Applied:
		s.out.Printf("Mapped %s; updated %s\n", mapped, edited)
	default:
		for _, line := range skillmap.Render(plan.Map) {
			s.out.Printf("%s\n", line)
		}
		s.out.Printf("Would map %s, and update %s\n", mapped, edited)
	}
}
