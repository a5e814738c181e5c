package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/cmdline"
	server "github.com/skillpm/skillpm/registry/server/command"
)

func everyCommand() []*cmdline.Command {
	return append(rootCommand().Runnable(), server.Root().Runnable()...)
}

func TestEveryCommandIsDocumented(t *testing.T) {
	for _, c := range everyCommand() {
		if c.Summary == "" || strings.HasSuffix(c.Summary, ".") {
			t.Errorf("%s needs a summary with no full stop", c.Path())
		}
		if c.Examples == "" {
			t.Errorf("%s needs examples", c.Path())
		}
		taken := map[string]bool{"h": true, "help": true}
		for _, flag := range c.AllFlags() {
			if spelling, usage := cmdline.Describe(flag); usage == "" || strings.HasSuffix(spelling, " VALUE") {
				t.Errorf("%s %s needs a usage, which names any value in backquotes", c.Path(), spelling)
			}
			for _, name := range flag.Names() {
				if taken[name] {
					t.Errorf("%s has the flag %s twice", c.Path(), name)
				}
				taken[name] = true
			}
		}
		if taken["json"] && len(c.JSON) == 0 {
			t.Errorf("%s needs the types that --json prints", c.Path())
		}
	}
}

// checkInvocations checks the command and flags of each call of either program in
// a line of shell, and returns how many calls there are.
func checkInvocations(t *testing.T, line string) int {
	t.Helper()
	quoted := regexp.MustCompile(`'[^']*'|"[^"(]*"`)
	invocations := regexp.MustCompile(`(?:^|[ (])(skillpm|skillpm-registry) ([^|&;<>)]*)`)
	roots := map[string]*cmdline.Command{"skillpm": rootCommand(), "skillpm-registry": server.Root()}
	found := invocations.FindAllStringSubmatch(quoted.ReplaceAllString(line, "quoted"), -1)
	for _, match := range found {
		if err := roots[match[1]].Check(strings.Fields(match[2])); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	return len(found)
}

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	for _, c := range append(everyCommand(), rootCommand()) {
		for example := range strings.SplitSeq(c.Examples, "\n\n") {
			if purpose, line, _ := strings.Cut(example, "\n"); checkInvocations(t, line) == 0 || !strings.HasPrefix(purpose, "# ") {
				t.Errorf("%s: the example %q must say what it is for, and run skillpm", c.Path(), example)
			}
		}
	}
}
