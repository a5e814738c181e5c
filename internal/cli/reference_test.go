package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	server "github.com/skillpm/skillpm/registry/server/command"
)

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

<!-- Generated from the commands' help by "make docs". -->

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
before it has a result prints ~{"error": {"message", "hint", "exit_code"}}~.

Every command of ~skillpm~ has these flags:
`

// A reference is docs/commands.md as it is written. It describes a flag or a
// JSON shape once, and after that links to the command that had it first.
type reference struct {
	strings.Builder
	firstIn map[string]string
}

func commandReference() string {
	page := &reference{firstIn: map[string]string{}}
	root, heading := rootCommand(), ""
	page.WriteString(strings.ReplaceAll(referenceIntroduction, "~", "`"))
	page.flags("", root.Flags)
	for _, verb := range root.Subcommands {
		if verb.Heading != heading {
			heading = verb.Heading
			fmt.Fprintf(page, "\n## %s\n", heading)
		}
		for _, c := range verb.Runnable() {
			page.command(c)
		}
	}
	page.WriteString("\n## skillpm-registry\n")
	clear(page.firstIn)
	for _, c := range server.Root().Runnable() {
		page.command(c)
	}
	return page.String()
}

func (r *reference) command(c *cmdline.Command) {
	_, title, _ := strings.Cut(c.Path(), " ")
	fmt.Fprintf(r, "\n### %s\n\n`%s`\n\n%s.", title, c.Usage(), c.Summary)
	if len(c.Aliases) > 0 {
		fmt.Fprintf(r, " Alias: `%s`.", strings.Join(c.Aliases, "`, `"))
	}
	r.WriteString("\n")
	if c.Details != "" {
		fmt.Fprintf(r, "\n%s\n", strings.ReplaceAll(c.Details, "*", `\*`))
	}
	r.flags(title, c.Flags)
	fmt.Fprintf(r, "\n```sh\n%s\n```\n", strings.ReplaceAll(c.Examples, "\n\n", "\n"))
	if link := r.earlier(title, c.Shape()); link != "" && len(c.JSON) > 0 {
		fmt.Fprintf(r, "\nJSON: as for %s.\n", link)
	} else if len(c.JSON) > 0 {
		fmt.Fprintf(r, "\nJSON: `%s`\n", c.Shape())
	}
}

func (r *reference) flags(title string, flags []cli.Flag) {
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace
	if len(flags) > 0 {
		r.WriteString("\n| Flag | Does |\n|---|---|\n")
	}
	var links []string
	shared := map[string][]string{}
	for _, flag := range flags {
		spelling, usage := cmdline.Describe(flag)
		link := r.earlier(title, spelling+usage)
		if link == "" {
			fmt.Fprintf(r, "| `%s` | %s |\n", spelling, cell(usage))
			continue
		}
		if !slices.Contains(links, link) {
			links = append(links, link)
		}
		shared[link] = append(shared[link], "`--"+flag.Names()[0]+"`")
	}
	for _, link := range links {
		fmt.Fprintf(r, "| %s | as for %s |\n", strings.Join(shared[link], ", "), link)
	}
}

// earlier returns a link to the command that first had text, or "" if this one is it.
func (r *reference) earlier(title, text string) string {
	first, seen := r.firstIn[text]
	if !seen {
		r.firstIn[text] = title
		return ""
	}
	return fmt.Sprintf("[%s](#%s)", first, anchor(first))
}
