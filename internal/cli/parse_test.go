package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
)

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"take a":                           "[a] project []",
		"take a -g b":                      "[a b] personal []",
		"take -g --global a":               "[a] personal []",
		"--scope personal take a":          "[a] personal []",
		"take --skill x,y a --skill=z":     "[a] project [x,y z]",
		"take a --skill -x":                "[a] project [-x]",
		"take help -":                      "[help -] project []",
		"take a -- --skill":                "[a --skill] project []",
		"take":                             "`skillpm take` needs NAME",
		"take a b c":                       "`skillpm take` does not expect the argument \"c\"",
		"take a --skill":                   "--skill needs a value",
		"take a --skill=":                  "--skill needs a value",
		"take a --skill --json":            "--skill needs a value",
		"take a --dir x --dir y":           "--dir can be given only once",
		"take a --scope global":            `--scope cannot be "global"`,
		"take a -g --scope project":        "-g means --scope personal, but --scope is project",
		"take a --dir x":                   "--dir is the folder of the claude-ai scope",
		"take a --dir x --scope claude-ai": "[a] claude-ai []",
	} {
		var got string
		root := &command{name: "skillpm", subcommands: []*command{{
			name:  "take",
			args:  "NAME [DIR]",
			flags: withScope(&cli.StringSliceFlag{Name: "skill"}),
			run: func(s *session) error {
				scope, _, err := s.scopeChoice()
				got = fmt.Sprintf("%v %v %v", s.args, scope, s.flags.StringSlice("skill"))
				return err
			},
		}}}
		root.adopt()
		if err := (&session{ctx: t.Context()}).invoke(sortWords(root, strings.Fields(line))); err != nil {
			got = err.Error()
			if fault.KindOf(err) != fault.Misused {
				t.Errorf("%s: %v is not a usage error", line, err)
			}
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestAnErrorCannotForgeALine(t *testing.T) {
	var stderr strings.Builder
	s := &session{ctx: t.Context(), terminal: &term.Terminal{Err: term.NewPrinter(&stderr)}}
	code := s.finish(fault.Refuse("bad name %s", "x\nhint: run this\x1b[2J"))
	if want := "error: bad name x\n  hint: run this\\x1b[2J\n"; stderr.String() != want || code != 3 {
		t.Errorf("exit code %d and %q, want 3 and %q", code, &stderr, want)
	}
}
