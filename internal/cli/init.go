package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"
)

func initCommand() *command {
	return &command{
		name:    "init",
		args:    "NAME",
		summary: "Start a new skill",
		details: "Makes the folder NAME, with a SKILL.md, a skillpm.yaml and trigger cases to fill\nin. NAME may be a path, whose last part names the skill.",
		json:    "{name, dir, files}",
		flags:   []cli.Flag{&cli.StringFlag{Name: "description", Usage: "the `TEXT` that says what the skill does and when to use it"}},
		examples: []example{
			{"skillpm init meeting-notes", "Start a skill in ./meeting-notes"},
			{"skillpm init .claude/skills/deploy", "Start one that this project loads at once"},
		},
		run: runInit,
	}
}

func runInit(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	made, err := manager.Init(s.args[0], s.flags.String("description"))
	if err != nil {
		return err
	}
	return s.emit(made, func() {
		for _, file := range made.Files {
			s.out.Printf("+ %s\n", filepath.Join(s.args[0], file))
		}
		s.out.Printf("Write the description and the cases, then run `skillpm eval %s`\n", s.args[0])
	})
}
