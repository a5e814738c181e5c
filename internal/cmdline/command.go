// Package cmdline is the grammar that skillpm and skillpm-registry share: how a
// command line is read, and how help, results and errors are printed.
//
// A program is a tree of [Command] values, handed to [Main]. Help, completion
// and usage errors all come from that tree. The chosen command is given a
// [Session], does its work, and passes the result to [Session.Emit]. It returns
// errors rather than printing them: package fault gives each its exit code and
// hint.
//
// Flags are urfave/cli's, and it reads their values. The words are sorted here
// first, because that library stops reading flags at the first argument.
package cmdline

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
)

// A Command is a program, or one of its verbs. It has either Run or Subcommands.
type Command struct {
	Name    string
	Aliases []string
	// Args is both the usage text and the rule that is enforced: NAME is
	// required, [NAME] is optional, and NAME… repeats.
	Args    string
	Summary string // one short line, with no full stop
	Details string // paragraphs for --help, wrapped by hand
	// Examples are paragraphs of shell, each under a comment that says what for.
	Examples string
	// JSON holds a value of each type that --json may print. Help lists their keys.
	JSON []any
	// Flags also serve every subcommand. A `WORD` in a flag's usage names its value.
	Flags []cli.Flag

	Run func(*Session) error
	// Complete returns the words that a shell may offer for the next argument.
	// Without it, the shell offers paths for a SOURCE, DIR or FILE.
	Complete func(*Session) ([]string, error)
	// Serves says that a signal is the command's normal end, not an interruption.
	Serves bool

	Subcommands []*Command
	// Heading groups the command with its neighbours in its parent's help.
	Heading string
	// Instead gives the command line to suggest for a subcommand that is not
	// there, but that people bring from other tools.
	Instead map[string]string

	parent *Command
}

// Link tells every command under root of its parent, and returns root.
func Link(root *Command) *Command {
	for _, child := range root.Subcommands {
		child.parent = root
		Link(child)
	}
	return root
}

// Path returns the words that run the command, such as "skillpm cache dir".
func (c *Command) Path() string {
	if c.parent == nil {
		return c.Name
	}
	return c.parent.Path() + " " + c.Name
}

// Runnable returns the commands at or under c that do something.
func (c *Command) Runnable() []*Command {
	if c.Run != nil {
		return []*Command{c}
	}
	var found []*Command
	for _, child := range c.Subcommands {
		found = append(found, child.Runnable()...)
	}
	return found
}

// AllFlags returns the command's flags, and then those that it inherits.
func (c *Command) AllFlags() []cli.Flag {
	if c.parent == nil {
		return c.Flags
	}
	return slices.Concat(c.Flags, c.parent.AllFlags())
}

func (c *Command) subcommand(name string) *Command {
	for _, child := range c.Subcommands {
		if child.Name == name || slices.Contains(child.Aliases, name) {
			return child
		}
	}
	return nil
}

// misused returns a usage error that points to the command's help.
func (c *Command) misused(format string, args ...any) *fault.Error {
	return fault.Usage(format, args...).Hint("see `%s --help`", c.Path())
}

// argumentAt returns the bare word that stands for an argument in the usage
// text, or "" if the command takes no more.
func (c *Command) argumentAt(index int) string {
	wanted := strings.Fields(c.Args)
	if strings.Contains(c.Args, "…") {
		index = min(index, len(wanted)-1)
	}
	if index >= len(wanted) {
		return ""
	}
	return strings.Trim(wanted[index], "[]…")
}
