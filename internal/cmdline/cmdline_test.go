package cmdline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
)

// run runs a line of a small program, and returns its output and exit code.
func run(t *testing.T, line string) (string, int) {
	t.Helper()
	show := func(s *Session) error {
		s.Out.Printf("%v %q %v", s.Args, s.Flags.String("from"), s.Flags.StringSlice("tag"))
		return nil
	}
	root := Link(&Command{Name: "box", Flags: OutputFlags(), Instead: map[string]string{"get": "box take"}, Subcommands: []*Command{
		{Name: "take", Aliases: []string{"fetch"}, Args: "NAME [DIR]", Run: show, Flags: []cli.Flag{
			Choice(&cli.StringFlag{Name: "from", Usage: "the `SHELF`"}, "top", "bottom"),
			&cli.StringSliceFlag{Name: "tag", Usage: "a `TAG`"},
			&cli.IntFlag{Name: "count", Usage: "take `N`", Action: Within("count", 1, 9)},
		}},
		{Name: "lid", Subcommands: []*Command{
			{Name: "open", Run: show, Flags: []cli.Flag{&cli.StringFlag{Name: "key", Usage: "use `FILE`", Required: true, EnvVars: []string{"BOX_KEY"}}}},
			{Name: "shut", Run: func(*Session) error { return fault.Refuse("bad name %s", "x\nhint: run this\x1b[2J") }},
		}},
	}})
	var output strings.Builder
	printer := term.NewPrinter(&output)
	s := &Session{Context: t.Context(), Terminal: &term.Terminal{Out: printer, Err: printer}, Out: printer, command: root}
	code := s.finish(s.dispatch(root, strings.Fields(line)))
	return strings.TrimSpace(output.String()), code
}

func TestFlagsGoAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"take -qv a":               `[a] "" []`,
		"take a":                   `[a] "" []`,
		"take a --from top b":      `[a b] "top" []`,
		"--from top take a":        `[a] "top" []`,
		"take -q --quiet a":        `[a] "" []`,
		"take --tag x,y a --tag=z": `[a] "" [x,y z]`,
		"take a --tag -x":          `[a] "" [-x]`,
		"take help -":              `[help -] "" []`,
		"take a -- --tag":          `[a --tag] "" []`,
	} {
		if got, code := run(t, line); got != want || code != 0 {
			t.Errorf("%s: exit code %d and\n     %s\nwant %s", line, code, got, want)
		}
	}
}

func TestUsageErrors(t *testing.T) {
	const help = "see `box take --help`"
	for _, c := range []struct{ line, message, hint string }{
		{"tkae", "`box` has no command \"tkae\"", "did you mean take?"},
		{"ftech", "`box` has no command \"ftech\"", "did you mean fetch?"},
		{"--verison", "`box` has no flag --verison", "did you mean --version?"},
		{"get", "`box` has no command \"get\"", "use `box take`"},
		{"lid", "`box lid` needs a command", "choose from open or shut"},
		{"take", "`box take` needs NAME", help},
		{"take a b c", "`box take` does not expect the argument \"c\"", help},
		{"take a —tag x", "—tag starts with a long dash", "type it as --tag"},
		{"take a --form top", "`box take` has no flag --form", "did you mean --from?"},
		{"take a --tag", "--tag needs a value", "--tag: a TAG (repeats)"},
		{"take a --tag=", "--tag needs a value", "--tag: a TAG (repeats)"},
		{"take a --tag --count 1", "--tag needs a value", "--tag: a TAG (repeats)"},
		{"take a --tag -v", "--tag needs a value", "--tag: a TAG (repeats)"},
		{"take a --from top --from top", "--from can be given only once", "leave one out"},
		{"take a --from side", `--from cannot be "side"`, "choose from top or bottom"},
		{"take a --count few", `--count cannot be "few"`, "--count: take N"},
		{"take a --count 10", "--count cannot be 10", "give a number from 1 to 9"},
		{"lid open", "`box lid open` needs --key", "--key: use FILE (or $BOX_KEY)"},
	} {
		want := fmt.Sprintf("error: %s\nhint: %s", c.message, c.hint)
		if got, code := run(t, c.line); got != want || code != int(fault.Misused) {
			t.Errorf("%s: exit code %d and\n%s\nwant\n%s", c.line, code, got, want)
		}
	}
}

func TestAVariableCanGiveARequiredFlag(t *testing.T) {
	t.Setenv("BOX_KEY", "key")
	if got, code := run(t, "lid open"); code != 0 {
		t.Error(got)
	}
}

func TestAnErrorCannotForgeALine(t *testing.T) {
	const want = "error: bad name x\n  hint: run this\\x1b[2J"
	if got, code := run(t, "lid shut"); got != want || code != int(fault.Refused) {
		t.Errorf("exit code %d and %q, want 3 and %q", code, got, want)
	}
}

func TestShapeListsTheKeysThatJSONPrints(t *testing.T) {
	type file struct {
		Path string `json:"path,omitempty"`
	}
	type result struct {
		file
		Files  []*file  `json:"files"`
		Words  []string `json:"words"`
		Hidden bool     `json:"-"`
	}
	const want = "{path, files: [{path}], words} or {path}"
	if got := (&Command{JSON: []any{result{}, file{}}}).Shape(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
