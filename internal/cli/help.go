package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/term"
)

func printHelp(out *term.Printer, c *command) {
	heading := func(title string) { out.Printf("\n%s\n", term.Bold.Text(title+":")) }

	out.Printf("%s\n\n%s %s\n", c.summary, term.Bold.Text("Usage:"), c.usage())
	if len(c.aliases) > 0 {
		out.Printf("%s %s\n", term.Bold.Text("Alias:"), strings.Join(c.aliases, ", "))
	}
	if c.details != "" {
		out.Printf("\n%s\n", term.Plain.Lines(strings.TrimSpace(c.details)))
	}
	if c.run == nil {
		printCommands(out, c, heading)
	} else {
		heading("Flags")
		table := out.Table()
		table.Indent = 2
		for _, flag := range c.allFlags() {
			spelling, usage := describeFlag(flag)
			table.Row(term.Cyan.Text(spelling), usage)
		}
		table.Print()
	}
	heading("Examples")
	for i, example := range c.allExamples() {
		if i > 0 {
			out.Printf("\n")
		}
		out.Printf("  %s\n  %s\n", term.Dim.Text("# "+example.purpose), example.line)
	}
	if c.json != "" {
		out.Printf("\n%s %s\n", term.Bold.Text("JSON:"), c.json)
	}
}

func printCommands(out *term.Printer, parent *command, heading func(string)) {
	groups := []group{{"Commands", parent.subcommands}}
	if parent.parent == nil {
		groups = commandTable()
	}
	width := 0
	for _, child := range parent.subcommands {
		width = max(width, len(child.name))
	}
	for _, group := range groups {
		heading(group.title)
		for _, child := range group.commands {
			out.Printf("  %s%s  %s\n", term.Cyan.Text(child.name), strings.Repeat(" ", width-len(child.name)), child.summary)
		}
	}
}

func (c *command) usage() string {
	if c.run == nil {
		return c.path() + " COMMAND"
	}
	return strings.TrimSpace(c.path()+" "+c.args) + " [flags]"
}

// allExamples returns the command's examples. One that only holds others, and
// has none of its own, borrows the first of each.
func (c *command) allExamples() []example {
	examples := slices.Clone(c.examples)
	if len(examples) == 0 {
		for _, child := range c.subcommands {
			if theirs := child.allExamples(); len(theirs) > 0 {
				examples = append(examples, theirs[0])
			}
		}
	}
	return examples
}

// describeFlag returns how a flag is typed, such as "-o, --out FILE", and what
// it does.
func describeFlag(flag cli.Flag) (spelling, usage string) {
	var names []string
	for _, name := range flag.Names() {
		names = append(names, dashed(name))
	}
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	spelling = strings.Join(names, ", ")
	described, ok := flag.(cli.DocGenerationFlag)
	if !ok {
		return spelling, ""
	}
	usage = described.GetUsage()
	if !described.TakesValue() {
		return spelling, usage
	}
	spelling += " " + placeholder(flag)
	usage = strings.Replace(usage, "`", "", 2)
	if choice, ok := flag.(*choiceFlag); ok {
		usage += ": " + oneOf(choice.choices)
	}
	if repeats(flag) {
		usage += " (repeats)"
	} else if fallback := strings.Trim(described.GetDefaultText(), `"`); !slices.Contains([]string{"", "0", "0s"}, fallback) {
		usage += " (default " + fallback + ")"
	}
	return spelling, usage
}

// placeholder returns the word that stands for a flag's value.
func placeholder(flag cli.Flag) string {
	if described, ok := flag.(cli.DocGenerationFlag); ok {
		if parts := strings.SplitN(described.GetUsage(), "`", 3); len(parts) == 3 {
			return parts[1]
		}
	}
	return "VALUE"
}
