package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
)

// An invocation is a command line, sorted into its parts. urfave/cli stops
// reading flags at the first argument, so it is handed them in this order.
type invocation struct {
	command *command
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

// sortWords finds the command, flags and arguments among words. It judges
// nothing, so that completion can use it on half a line.
func sortWords(root *command, words []string) invocation {
	call := invocation{command: root}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		choosing := call.command.run == nil && len(call.args) == 0
		switch {
		case word == "--":
			call.args, words = append(call.args, words...), nil
		case word == "--help" || word == "-h" || choosing && word == "help":
			call.help = true
		case choosing && call.command == root && (word == "--version" || word == "-V" || word == "version"):
			call.version = true
		case len(word) > 1 && word[0] == '-':
			var typed typedFlag
			typed.name, typed.value, typed.hasValue = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
			if !typed.hasValue && len(words) > 0 && !strings.HasPrefix(words[0], "--") && takesValue(call.lookUp(typed.name)) {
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

// lookUp finds a flag. Before the command is known, only shared flags can be.
func (call invocation) lookUp(name string) cli.Flag {
	if call.command.run == nil {
		return findFlag(withScope(policyFlag()), name)
	}
	return findFlag(call.command.allFlags(), name)
}

func (call invocation) wantsJSON() bool {
	return slices.ContainsFunc(call.flags, func(flag typedFlag) bool {
		return flag.name == "json" && (!flag.hasValue || flag.value == "true")
	})
}

// ordered returns the words for urfave/cli: flags, "--", then arguments.
func (call invocation) ordered() ([]string, error) {
	known := call.command.allFlags()
	words := []string{call.command.name}
	for _, typed := range call.flags {
		flag := findFlag(known, typed.name)
		if flag == nil {
			return nil, unknownFlag(call.command, typed.name)
		}
		word := "--" + flag.Names()[0]
		if takesValue(flag) {
			// An empty value is nearly always an unset shell variable, and to
			// take it as an absent flag could switch a check off.
			if typed.value == "" {
				return nil, call.command.misused("%s needs a value", word)
			}
			if !repeats(flag) && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, word+"=") }) {
				return nil, call.command.misused("%s can be given only once", word)
			}
		}
		if typed.hasValue {
			word += "=" + typed.value
		}
		words = append(words, word)
	}
	if slices.Contains(call.args, "") {
		return nil, call.command.misused("`%s` was given an empty argument", call.command.path())
	}
	return slices.Concat(words, []string{"--"}, call.args), call.command.checkCount(call.args)
}

func unknownFlag(c *command, name string) error {
	var names []string
	for _, flag := range c.allFlags() {
		names = append(names, flag.Names()[0])
	}
	err := c.misused("`%s` has no flag %s", c.path(), dashed(name))
	if closest, ok := suggest.Closest(name, append(names, "help")); ok {
		return err.Hint("did you mean `--%s`?", closest)
	}
	return err
}

func unknownCommand(parent *command, name string) error {
	err := parent.misused("`%s` has no command %q", parent.path(), name)
	// Words that people bring from other tools.
	elsewhere := map[string]string{
		"export":    "install --scope claude-ai",
		"restore":   "install",
		"sync":      "install",
		"ci":        "install --locked",
		"uninstall": "remove",
		"upgrade":   "update",
		"find":      "search",
		"show":      "info",
		"new":       "init",
		"lint":      "check",
		"validate":  "check",
		"package":   "pack",
		"push":      "publish",
	}
	if ours, ok := elsewhere[name]; ok && parent.parent == nil {
		return err.Hint("use `skillpm %s`", ours)
	}
	if name == "serve" && parent.parent == nil {
		return err.Hint("the server is a program of its own: `skillpm-registry serve`")
	}
	var names []string
	for _, child := range parent.subcommands {
		names = append(append(names, child.name), child.aliases...)
	}
	return err.Hint("%s", didYouMean(name, names, fault.HintOf(err)))
}

// didYouMean words a hint that offers the closest candidate, if one is close.
func didYouMean(typed string, candidates []string, otherwise string) string {
	if closest, ok := suggest.Closest(typed, candidates); ok {
		return "did you mean `" + closest + "`?"
	}
	return otherwise
}
