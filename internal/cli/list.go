package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func listCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "list",
		Aliases: []string{"ls"},
		Summary: "Show the skills in a scope",
		Details: "It reads the lock and sends no request. `skillpm verify` checks the files themselves.",
		JSON:    []any{pkgmgr.Listing{}},
		Examples: `# Show this project's skills
skillpm list

# See which skill brings in which
skillpm list --tree

# Show your personal skills
skillpm list -g`,
		Flags: withScope(&cli.BoolFlag{Name: "tree", Usage: "show dependencies under the skills that need them"}),
		Run:   action(runList),
	}
}

func runList(s *session) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	listing, err := manager.List(s.Context, choice)
	if err != nil {
		return err
	}
	return s.Emit(listing, func() {
		if len(listing.Skills)+len(listing.Unmanaged)+len(listing.LeftOver) == 0 {
			s.Note("No skills yet; add one with `skillpm install SOURCE`")
		}
		view := listView{table: s.Out.Table(), byName: map[string]pkgmgr.Listed{}, shown: map[string]bool{}}
		for _, row := range listing.Skills {
			view.byName[row.Name] = row
		}
		for _, row := range listing.Skills {
			if !s.Flags.Bool("tree") {
				view.row("", row)
			} else if row.Direct {
				view.tree("", "", row)
			}
		}
		view.table.Print()
		for _, name := range listing.LeftOver {
			s.Out.Printf("%s\n", term.Yellow.Text("left over from an earlier lock: "+name))
		}
		for _, name := range listing.Unmanaged {
			s.Out.Printf("%s\n", term.Dim.Text("not managed: "+name))
		}
	})
}

type listView struct {
	table  *term.Table
	byName map[string]pkgmgr.Listed
	shown  map[string]bool
}

func (v listView) row(branch string, row pkgmgr.Listed) {
	var state string
	if !row.Installed {
		state = "not installed"
	}
	cells := append([]any{branch + row.Name, row.Revision, term.Yellow.Text(state)}, standing(row.Skill)...)
	v.table.Row(append(cells, term.Dim.Text(row.Source))...)
}

// tree spells out a skill's dependencies the first time that it appears.
func (v listView) tree(branch, indent string, row pkgmgr.Listed) {
	v.row(branch, row)
	if v.shown[row.Name] {
		return
	}
	v.shown[row.Name] = true
	for i, name := range row.Dependencies {
		if i == len(row.Dependencies)-1 {
			v.tree(indent+"└─ ", indent+"   ", v.byName[name])
		} else {
			v.tree(indent+"├─ ", indent+"│  ", v.byName[name])
		}
	}
}
