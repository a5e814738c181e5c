// Package command is the command line of skillpm-registry. Its exit codes, and
// the form of its errors, are skillpm's.
package command

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
)

// Main runs the process's command line and returns its exit code.
func Main() int {
	// The first signal lets requests finish, and a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	terminal := term.Open(os.Stdin, os.Stdout, os.Stderr)
	app := newApp(terminal)
	err := errors.Join(app.RunContext(ctx, flagsFirst(app.Commands, os.Args)), terminal.Out.Err())
	if err == nil {
		return 0
	}
	terminal.Err.Printf("%s %s\n", term.Red.Text("error:"), term.Plain.Lines(err.Error()))
	if hint := fault.HintOf(err); hint != "" {
		terminal.Err.Printf("%s %s\n", term.Cyan.Text("hint:"), hint)
	}
	return int(fault.KindOf(err))
}

// helpTemplate lays help out as skillpm's is.
const helpTemplate = `{{.Usage}}

Usage: {{.HelpName}}{{if .VisibleCommands}} COMMAND{{else}}{{with .ArgsUsage}} {{.}}{{end}} [flags]{{end}}
{{with .Description}}
{{.}}
{{end}}{{with .VisibleCommands}}
Commands:
{{range .}}  {{.Name}}	{{.Usage}}
{{end}}{{end}}
Flags:
{{range .VisibleFlags}}  {{.}}
{{end}}`

func newApp(terminal *term.Terminal) *cli.App {
	app := &cli.App{
		Name:                      "skillpm-registry",
		Usage:                     "An OCI registry for Agent Skills, with search and web pages",
		Version:                   buildinfo.Version(),
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              misused,
		CustomAppHelpTemplate:     helpTemplate,
		DisableSliceFlagSeparator: true, // a path may hold a comma
		Action:                    needsCommand,
		Commands: []*cli.Command{
			serveCommand(terminal), tokenCommand(terminal), purgeCommand(terminal), gcCommand(terminal), reindexCommand(terminal),
		},
	}
	enforceUsage(app.Commands)
	return app
}

// enforceUsage makes every mistake on the command line a short error with exit
// code 2. The library would ignore some, and print the whole help for others.
func enforceUsage(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand, command.CustomHelpTemplate = misused, true, helpTemplate
		if len(command.Subcommands) > 0 {
			command.Action = needsCommand
			enforceUsage(command.Subcommands)
			continue
		}
		command.Before = func(c *cli.Context) error {
			switch wanted := len(strings.Fields(command.ArgsUsage)); {
			case c.NArg() > wanted:
				return usage(c, "unexpected argument %q", c.Args().Get(wanted))
			case findFlag(command, "data") != nil && c.String("data") == "":
				return usage(c, "--data is needed: the folder that holds the registry")
			}
			return nil
		}
	}
}

func needsCommand(c *cli.Context) error {
	if c.Args().Present() {
		return usage(c, "there is no command %q", c.Args().First())
	}
	if c.Command.Name == c.App.Name {
		return cli.ShowAppHelp(c)
	}
	return usage(c, "`%s` needs a command", c.Command.HelpName)
}

func misused(c *cli.Context, err error, _ bool) error { return usage(c, "%w", err) }

func usage(c *cli.Context, format string, args ...any) error {
	return fault.Usage(format, args...).Hint("see `%s --help`", c.Command.HelpName)
}

// flagsFirst moves a command's arguments after its flags, since the library
// stops reading flags at the first argument.
func flagsFirst(commands []*cli.Command, words []string) []string {
	command, start := &cli.Command{Subcommands: commands}, 1
	for ; start < len(words) && command.Command(words[start]) != nil; start++ {
		command = command.Command(words[start])
	}
	if len(command.Subcommands) > 0 || slices.Contains(words, "--") {
		return words
	}
	flags, arguments := slices.Clone(words[:start]), []string{"--"}
	for i := start; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			arguments = append(arguments, words[i])
			continue
		}
		flags = append(flags, words[i])
		if flag, ok := findFlag(command, strings.TrimLeft(words[i], "-")).(cli.DocGenerationFlag); ok && flag.TakesValue() {
			if i++; i == len(words) {
				return flags // for the library to say that the value is missing
			}
			flags = append(flags, words[i])
		}
	}
	return append(flags, arguments...)
}

func findFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func dataFlag() cli.Flag {
	return &cli.StringFlag{Name: "data", Usage: "the `DIR` that holds the registry", EnvVars: []string{"SKILLPM_REGISTRY_DATA"}}
}

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print the result as JSON", DisableDefaultText: true}
}

// audited runs a change that is made from the command line, and records it.
func audited(c *cli.Context, entry auditlog.Entry, change func() error) error {
	var failure error
	err := auditlog.Record(c.String("data"), entry, func(entry *auditlog.Entry) {
		if failure = change(); failure != nil {
			entry.Error = failure.Error()
		}
	})
	return errors.Join(failure, err)
}

// existingData keeps a mistyped folder from passing for an empty registry.
func existingData(c *cli.Context) error {
	if _, err := os.Stat(c.String("data")); err != nil {
		return fault.New("%w", err).Hint("give --data the folder that `serve` uses")
	}
	return nil
}
