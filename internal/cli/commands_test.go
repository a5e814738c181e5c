package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillpm/skillpm/internal/cmdline"
)

func TestEveryCommandIsDocumented(t *testing.T) {
	for _, c := range rootCommand().Runnable() {
		if c.Summary == "" || strings.HasSuffix(c.Summary, ".") {
			t.Errorf("%s needs a summary with no full stop", c.Path())
		}
		if c.Examples == "" || len(c.JSON) == 0 {
			t.Errorf("%s needs examples, and the shape of its JSON", c.Path())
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
	}
}

// checkInvocations checks the command and flags of each call of skillpm in a
// line of shell, and returns how many calls there are.
func checkInvocations(t *testing.T, line string) int {
	t.Helper()
	quoted := regexp.MustCompile(`'[^']*'|"[^"(]*"`)
	invocations := regexp.MustCompile(`(?:^|[ (])skillpm ([^|&;<>)]*)`)
	found := invocations.FindAllStringSubmatch(quoted.ReplaceAllString(line, "quoted"), -1)
	for _, match := range found {
		if err := rootCommand().Check(strings.Fields(match[1])); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	return len(found)
}

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	root := rootCommand()
	for _, c := range append(root.Runnable(), root) {
		for example := range strings.SplitSeq(c.Examples, "\n\n") {
			if purpose, line, _ := strings.Cut(example, "\n"); checkInvocations(t, line) == 0 || !strings.HasPrefix(purpose, "# ") {
				t.Errorf("%s: the example %q must say what it is for, and run skillpm", c.Path(), example)
			}
		}
	}
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	want := commandReference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("docs/commands.md is stale; run `make docs` (-want +got):\n%s", diff)
	}
}

const referenceIntroduction = `# Commands

<!-- Generated from internal/cli by "make docs". -->

Flags go before or after arguments, and ~--~ ends them. Results go to stdout; progress, warnings and errors go to stderr.
Colour, progress and questions appear only on a terminal, and ~NO_COLOR~ turns colour off. Off a terminal, a question
becomes an error that names the flag that answers it.

| Exit code | Means |
|---|---|
| 0 | Done |
| 1 | Could not be done: bad input, or the network |
| 2 | Wrong usage |
| 3 | A check said no: an eval, a signature, a policy, integrity, missing consent, ~--locked~, or a change of yours in the way |
| 130 | Interrupted |

With ~--json~, stdout holds one document, in which a key with nothing to say may be left out. A command that fails
before it has a result prints ~{"error": {"message", "hint", "exit_code"}}~. Every command has these flags:
`

func commandReference() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace
	flagTable := func(c *cmdline.Command) {
		if len(c.Flags) > 0 {
			page.WriteString("\n| Flag | Does |\n|---|---|\n")
		}
		for _, flag := range c.Flags {
			spelling, usage := cmdline.Describe(flag)
			fmt.Fprintf(&page, "| `%s` | %s |\n", spelling, cell(usage))
		}
	}

	root, heading := rootCommand(), ""
	page.WriteString(strings.ReplaceAll(referenceIntroduction, "~", "`"))
	flagTable(root)
	for _, verb := range root.Subcommands {
		if verb.Heading != heading {
			heading = verb.Heading
			fmt.Fprintf(&page, "\n## %s\n", heading)
		}
		for _, c := range verb.Runnable() {
			fmt.Fprintf(&page, "\n### %s\n\n`%s`\n\n%s.", strings.TrimPrefix(c.Path(), "skillpm "), c.Usage(), c.Summary)
			if len(c.Aliases) > 0 {
				fmt.Fprintf(&page, " Alias: `%s`.", strings.Join(c.Aliases, "`, `"))
			}
			page.WriteString("\n")
			if c.Details != "" {
				fmt.Fprintf(&page, "\n%s\n", c.Details)
			}
			flagTable(c)
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n\nJSON: `%s`\n", strings.ReplaceAll(c.Examples, "\n\n", "\n"), c.Shape())
		}
	}
	return page.String()
}
