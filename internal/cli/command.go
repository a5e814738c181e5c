package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
)

// A command is one verb of the command line. It has either run or subcommands.
type command struct {
	name    string
	aliases []string
	// args is both the usage text and the rule that is enforced: NAME is
	// required, [NAME] is optional, and NAME… repeats.
	args     string
	summary  string // one short line, with no full stop
	details  string // paragraphs for --help, wrapped by hand
	json     string // what --json prints, such as "{dir}"
	examples []example
	// flags are in addition to --json, --quiet and --verbose, which every
	// command has. A `WORD` in a flag's usage names its value.
	flags       []cli.Flag
	run         func(*session) error
	subcommands []*command

	parent *command
}

// An example is a whole command line and what it achieves.
type example struct {
	line, purpose string
}

func rootCommand() *command {
	root := &command{
		name:    "skillpm",
		summary: "A package manager for Agent Skills",
		examples: []example{
			{"skillpm install anthropics/skills --skill pdf", "Add a skill from GitHub to this project"},
			{"skillpm install", "Restore what skills.lock pins, in a fresh clone"},
			{"skillpm publish --help", "See a command's flags and examples"},
		},
	}
	for _, group := range commandTable() {
		root.subcommands = append(root.subcommands, group.commands...)
	}
	root.adopt()
	return root
}

func (c *command) adopt() {
	for _, child := range c.subcommands {
		child.parent = c
		child.adopt()
	}
}

// path returns the words that run the command, such as "skillpm cache dir".
func (c *command) path() string {
	if c.parent == nil {
		return c.name
	}
	return c.parent.path() + " " + c.name
}

func (c *command) subcommand(name string) *command {
	for _, child := range c.subcommands {
		if child.name == name || slices.Contains(child.aliases, name) {
			return child
		}
	}
	return nil
}

func (c *command) allFlags() []cli.Flag { return slices.Concat(c.flags, outputFlags()) }

// misused returns a usage error that points to the command's help.
func (c *command) misused(format string, args ...any) *fault.Error {
	return fault.Usage(format, args...).Hint("see `%s --help`", c.path())
}

// checkCount holds the arguments to the command's usage text.
func (c *command) checkCount(args []string) error {
	wanted := strings.Fields(c.args)
	if len(args) < len(wanted) && !strings.HasPrefix(wanted[len(args)], "[") {
		return c.misused("`%s` needs %s", c.path(), strings.TrimSuffix(wanted[len(args)], "…"))
	}
	if len(args) > len(wanted) && !strings.Contains(c.args, "…") {
		return c.misused("`%s` does not expect the argument %q", c.path(), args[len(wanted)])
	}
	return nil
}

// argumentAt returns the bare word that stands for an argument in the usage
// text, or "" if the command takes no more.
func (c *command) argumentAt(index int) string {
	wanted := strings.Fields(c.args)
	if strings.Contains(c.args, "…") {
		index = min(index, len(wanted)-1)
	}
	if index >= len(wanted) {
		return ""
	}
	return strings.Trim(wanted[index], "[]…")
}
