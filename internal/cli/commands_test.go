package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// runnable returns the commands at or under c that do something.
func runnable(c *command) []*command {
	if c.run != nil {
		return []*command{c}
	}
	var found []*command
	for _, child := range c.subcommands {
		found = append(found, runnable(child)...)
	}
	return found
}

func TestEveryCommandIsDocumented(t *testing.T) {
	for _, c := range runnable(rootCommand()) {
		if c.summary == "" || strings.HasSuffix(c.summary, ".") {
			t.Errorf("%s needs a summary with no full stop", c.path())
		}
		if len(c.examples) == 0 || c.json == "" {
			t.Errorf("%s needs examples, and the shape of its JSON", c.path())
		}
		taken := map[string]bool{"h": true, "help": true}
		for _, flag := range c.allFlags() {
			if spelling, usage := describeFlag(flag); usage == "" || strings.HasSuffix(spelling, " VALUE") {
				t.Errorf("%s %s needs a usage, which names any value in backquotes", c.path(), spelling)
			}
			for _, name := range flag.Names() {
				if taken[name] {
					t.Errorf("%s has %s twice", c.path(), dashed(name))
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
		call := sortWords(rootCommand(), strings.Fields(match[1]))
		if _, err := call.ordered(); call.command.run == nil || err != nil && !call.help {
			t.Errorf("%s: %v", line, err)
		}
	}
	return len(found)
}

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	root := rootCommand()
	for _, c := range append(runnable(root), root) {
		for _, example := range c.examples {
			if checkInvocations(t, example.line) == 0 || example.purpose == "" {
				t.Errorf("%s: the example %q must run skillpm and say why", c.path(), example.line)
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

With ~--json~, stdout holds one document. A command that fails before it has a result prints
~{"error": {"message", "hint", "exit_code"}}~. Every command has these flags:
`

func commandReference() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace
	flagTable := func(c *command) {
		if len(c.flags) > 0 {
			page.WriteString("\n| Flag | Does |\n|---|---|\n")
		}
		for _, flag := range c.flags {
			spelling, usage := describeFlag(flag)
			fmt.Fprintf(&page, "| `%s` | %s |\n", spelling, cell(usage))
		}
	}

	page.WriteString(strings.ReplaceAll(referenceIntroduction, "~", "`"))
	flagTable(&command{flags: outputFlags()})
	for _, group := range commandTable() {
		fmt.Fprintf(&page, "\n## %s\n", group.title)
		parent := &command{name: "skillpm", subcommands: group.commands}
		parent.adopt()
		for _, c := range runnable(parent) {
			fmt.Fprintf(&page, "\n### %s\n\n`%s`\n\n%s.", strings.TrimPrefix(c.path(), "skillpm "), c.usage(), c.summary)
			for _, alias := range c.aliases {
				fmt.Fprintf(&page, " Alias: `%s`.", alias)
			}
			page.WriteString("\n")
			if c.details != "" {
				fmt.Fprintf(&page, "\n%s\n", strings.TrimSpace(c.details))
			}
			flagTable(c)
			page.WriteString("\n```sh\n")
			for _, example := range c.examples {
				fmt.Fprintf(&page, "# %s\n%s\n", example.purpose, example.line)
			}
			fmt.Fprintf(&page, "```\n\nJSON: `%s`\n", strings.Join(strings.Fields(c.json), " "))
		}
	}
	return page.String()
}
