package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func initCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "init",
		Args:    "NAME",
		Summary: "Start a new skill",
		Details: "Makes the folder NAME, with a SKILL.md, a skillpm.yaml and trigger cases to fill\nin. NAME may be a path, whose last part names the skill.",
		JSON:    []any{pkgmgr.NewSkill{}},
		Flags:   []cli.Flag{&cli.StringFlag{Name: "description", Usage: "the `TEXT` that says what the skill does and when to use it"}},
		Examples: `# Start a skill in ./meeting-notes
skillpm init meeting-notes

# Start one that this project loads at once
skillpm init .claude/skills/deploy`,
		Run: action(runInit),
	}
}

func runInit(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	made, err := manager.Init(s.Args[0], s.Flags.String("description"))
	if err != nil {
		return err
	}
	return s.Emit(made, func() {
		for _, file := range made.Files {
			s.Out.Printf("+ %s\n", filepath.Join(s.Args[0], file))
		}
		s.Out.Printf("Write the description and the cases, then run `skillpm eval %s`\n", s.Args[0])
	})
}
