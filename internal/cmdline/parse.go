package cmdline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
)

// An invocation is a command line, sorted into its parts.
type invocation struct {
	command *Command
	flags   []typedFlag
	args    []string
	help    bool
	version bool
}

// A typedFlag is a flag as the user wrote it, which may not exist.
type typedFlag struct {
	name, value string
	hasValue    bool
}

// Check returns the usage error, if any, that words would meet after the name
// of the program c. It runs nothing.
func (c *Command) Check(words []string) error { return sortWords(c, words).check() }

// sortWords finds the command, flags and arguments among words. It judges
// nothing, so that completion can use it on half a line.
func sortWords(root *Command, words []string) invocation {
	// Many tools take a lone -v to ask for their version.
	call := invocation{command: root, help: len(words) == 0, version: slices.Equal(words, []string{"-v"})}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		choosing := call.command.Run == nil && len(call.args) == 0
		switch {
		case word == "--":
			call.args, words = append(call.args, words...), nil
		case word == "--help" || word == "-h" || choosing && word == "help":
			call.help = true
		case choosing && call.command == root && (word == "--version" || word == "-V" || word == "version"):
			call.version = true
		case call.isCluster(word):
			for _, letter := range word[1:] {
				call.flags = append(call.flags, typedFlag{name: string(letter)})
			}
		case len(word) > 1 && word[0] == '-':
			var typed typedFlag
			typed.name, typed.value, typed.hasValue = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
			if !typed.hasValue && len(words) > 0 && takesValue(call.lookUp(typed.name)) && !call.isFlag(words[0]) {
				typed.value, typed.hasValue, words = words[0], true, words[1:]
			}
			call.flags = append(call.flags, typed)
		case choosing && call.command.subcommand(word) != nil:
			call.command = call.command.subcommand(word)
		default:
			call.args = append(call.args, word)
		}
	}
	return call
}

// lookUp finds a flag of the command or, while that is not yet known, of any
// that it could be.
func (call invocation) lookUp(name string) cli.Flag {
	for _, command := range call.command.Runnable() {
		if option := findFlag(command.AllFlags(), name); option != nil {
			return option
		}
	}
	return nil
}

// isFlag tells a flag from a value that starts with a dash, such as -1.
func (call invocation) isFlag(word string) bool {
	name, isDashed := strings.CutPrefix(word, "-")
	return isDashed && (strings.HasPrefix(name, "-") || name == "h" || call.lookUp(name) != nil || call.isCluster(word))
}

// isCluster reports whether word is several switches in one, such as -gy.
func (call invocation) isCluster(word string) bool {
	letters, isDashed := strings.CutPrefix(word, "-")
	return isDashed && len(letters) > 1 && !strings.ContainsFunc(letters, func(letter rune) bool {
		option := call.lookUp(string(letter))
		return option == nil || takesValue(option)
	})
}

// wantsJSON is asked before the flags are read, since their errors obey it too.
func (call invocation) wantsJSON() bool {
	return slices.ContainsFunc(call.flags, func(typed typedFlag) bool {
		on, _ := strconv.ParseBool(typed.value)
		return typed.name == "json" && (on || !typed.hasValue)
	})
}

// ordered returns a checked line as urfave/cli needs it: flags, "--", then arguments.
func (call invocation) ordered() []string {
	words := []string{call.command.Name}
	for _, typed := range call.flags {
		word := "--" + call.lookUp(typed.name).Names()[0]
		if typed.hasValue {
			word += "=" + typed.value
		}
		words = append(words, word)
	}
	return slices.Concat(words, []string{"--"}, call.args)
}

func (call invocation) check() error {
	switch c := call.command; {
	case c.Run == nil && len(call.args) > 0:
		return c.unknownCommand(call.args[0])
	case call.help || call.version:
		return nil
	}
	if err := call.checkFlags(); err != nil {
		return err
	}
	if c := call.command; c.Run == nil {
		return c.needsCommand()
	}
	if err := call.checkArgs(); err != nil {
		return err
	}
	return call.checkRequired()
}

func (call invocation) checkFlags() error {
	seen := map[cli.Flag]bool{}
	for _, typed := range call.flags {
		option := call.lookUp(typed.name)
		if option == nil {
			return call.command.unknownFlag(typed.name)
		}
		switch name := dashed(option.Names()[0]); {
		case takesValue(option) && typed.value == "":
			// An empty value is nearly always an unset shell variable, and to
			// take it as an absent flag could switch a check off.
			return explained(option, "%s needs a value", name)
		case takesValue(option) && !repeats(option) && seen[option]:
			return fault.Usage("%s can be given only once", name).Hint("leave one out")
		case typed.hasValue && !accepts(option, typed.value):
			return explained(option, "%s cannot be %q", name, typed.value)
		}
		seen[option] = true
	}
	return nil
}

func (call invocation) checkArgs() error {
	c, wanted := call.command, strings.Fields(call.command.Args)
	for i, arg := range call.args {
		switch name := strings.TrimLeft(arg, "–—"); {
		case arg == "":
			return c.misused("`%s` was given an empty argument", c.Path())
		case name != arg && call.lookUp(name) != nil: // as chat and word processors rewrite it
			return fault.Usage("%s starts with a long dash", arg).Hint("type it as %s", dashed(name))
		case c.argumentAt(i) == "":
			return c.misused("`%s` does not expect the argument %q", c.Path(), arg)
		}
	}
	if given := len(call.args); given < len(wanted) && !strings.HasPrefix(wanted[given], "[") {
		return c.misused("`%s` needs %s", c.Path(), c.argumentAt(given))
	}
	return nil
}

func (call invocation) checkRequired() error {
	for _, option := range call.command.AllFlags() {
		given := slices.ContainsFunc(call.flags, func(typed typedFlag) bool { return call.lookUp(typed.name) == option })
		if isRequired(option) && !given && !isInEnvironment(option) {
			return explained(option, "`%s` needs --%s", call.command.Path(), option.Names()[0])
		}
	}
	return nil
}

// explained returns a usage error whose hint is the flag's line of help.
func explained(option cli.Flag, format string, args ...any) error {
	_, usage := Describe(option)
	return fault.Usage(format, args...).Hint("--%s: %s", option.Names()[0], usage)
}

func (c *Command) unknownFlag(name string) error {
	var names []string
	for _, option := range c.AllFlags() {
		names = append(names, option.Names()[0])
	}
	if c.parent == nil {
		names = append(names, "version")
	}
	err := c.misused("`%s` has no flag %s", c.Path(), dashed(name))
	if closest, ok := suggest.Closest(name, append(names, "help")); ok {
		return err.Hint("did you mean --%s?", closest)
	}
	return err
}

func (c *Command) unknownCommand(name string) error {
	err := c.misused("`%s` has no command %q", c.Path(), name)
	if line, ok := c.Instead[name]; ok {
		return err.Hint("use `%s`", line)
	}
	var names []string
	for _, child := range c.Subcommands {
		names = append(append(names, child.Name), child.Aliases...)
	}
	if closest, ok := suggest.Closest(name, names); ok {
		return err.Hint("did you mean %s?", closest)
	}
	return err
}

func (c *Command) needsCommand() error {
	err := c.misused("`%s` needs a command", c.Path())
	if c.parent == nil { // which has too many for a hint
		return err
	}
	var names []string
	for _, child := range c.Subcommands {
		names = append(names, child.Name)
	}
	return err.Hint("%s", suggest.Hint("", names))
}
