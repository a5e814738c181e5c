package cmdline

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/skillpm/skillpm/internal/term"
)

func (c *Command) printHelp(out *term.Printer) {
	out.Printf("%s\n\n%s %s\n", c.Summary, term.Bold.Text("Usage:"), c.Usage())
	if len(c.Aliases) > 0 {
		out.Printf("%s %s\n", term.Bold.Text("Alias:"), strings.Join(c.Aliases, ", "))
	}
	if c.Details != "" {
		out.Printf("\n%s\n", term.Plain.Lines(c.Details))
	}
	if c.Run == nil {
		c.printSubcommands(out)
	} else {
		printHeading(out, "Flags")
		table := out.Table()
		table.Indent, table.Overflow = 2, term.Wrap
		for _, option := range c.AllFlags() {
			spelling, usage := Describe(option)
			table.Row(term.Cyan.Text(spelling), usage)
		}
		table.Print()
	}
	if len(c.JSON) > 0 {
		printHeading(out, "JSON")
		table := out.Table()
		table.Indent, table.Overflow = 2, term.Wrap
		table.Row(c.Shape())
		table.Print()
	}
	if c.Examples != "" {
		printHeading(out, "Examples")
	}
	for line := range strings.Lines(c.Examples) {
		switch line = strings.TrimSpace(line); {
		case line == "":
			out.Printf("\n")
		case line[0] == '#':
			out.Printf("  %s\n", term.Dim.Text(line))
		default:
			out.Printf("  %s\n", line)
		}
	}
}

func printHeading(out *term.Printer, title string) { out.Printf("\n%s\n", term.Bold.Text(title+":")) }

func (c *Command) printSubcommands(out *term.Printer) {
	width := 0
	for _, child := range c.Subcommands {
		width = max(width, len(child.Name))
	}
	for i, child := range c.Subcommands {
		if i == 0 || child.Heading != c.Subcommands[i-1].Heading {
			printHeading(out, cmp.Or(child.Heading, "Commands"))
		}
		out.Printf("  %s%s  %s\n", term.Cyan.Text(child.Name), strings.Repeat(" ", width-len(child.Name)), child.Summary)
	}
}

// Usage returns the form of the command's line, such as "skillpm diff NAME [flags]".
func (c *Command) Usage() string {
	if c.Run == nil {
		return c.Path() + " COMMAND"
	}
	usage := strings.TrimSpace(c.Path() + " " + c.Args)
	for _, option := range c.AllFlags() {
		if isRequired(option) {
			usage += " --" + option.Names()[0] + " " + placeholder(option)
		}
	}
	return usage + " [flags]"
}

// Shape lists the keys that --json prints, such as "{dir, files: [{path, size}]}".
// They are read from the types, so that help cannot fall behind them.
func (c *Command) Shape() string {
	var shapes []string
	for _, value := range c.JSON {
		shapes = append(shapes, "{"+strings.Join(keys(reflect.TypeOf(value), true), ", ")+"}")
	}
	return strings.Join(shapes, " or ")
}

// keys returns the JSON keys of a struct and, if deep, of the lists of structs in it.
func keys(of reflect.Type, deep bool) []string {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return nil
	}
	var found []string
	for field := range of.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "" && field.Anonymous:
			found = append(found, keys(field.Type, deep)...)
		case key == "" || key == "-":
		case deep && field.Type.Kind() == reflect.Slice && keys(field.Type.Elem(), false) != nil:
			found = append(found, key+": [{"+strings.Join(keys(field.Type.Elem(), false), ", ")+"}]")
		default:
			found = append(found, key)
		}
	}
	return found
}
