package cmdline

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
)

// exitInterrupted is the code that shells give a command ended by Ctrl-C.
const exitInterrupted = 130

// Main runs the process's command line on a tree from [Link], and returns the
// exit code.
func Main(root *Command) int {
	// The first signal cancels the context, so that the command stops cleanly.
	// That also removes the handler, so that a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	terminal := term.Open(os.Stdin, os.Stdout, os.Stderr)
	s := &Session{Context: ctx, Terminal: terminal, Out: terminal.Out, command: root}
	err := s.dispatch(root, os.Args[1:])
	terminal.EndProgress()
	return s.finish(cmp.Or(err, s.Out.Err()))
}

func (s *Session) dispatch(root *Command, words []string) error {
	if len(words) > 1 && words[0] == completeWord {
		s.complete(root, words[1:])
		return nil
	}
	call := sortWords(root, words)
	s.JSON = call.wantsJSON()
	switch err := call.check(); {
	case err != nil:
		return err
	case call.help:
		call.command.printHelp(s.Out)
		return nil
	case call.version:
		version := buildinfo.Version()
		return s.Emit(map[string]string{"version": version}, func() { s.Out.Printf("%s %s\n", root.Name, version) })
	}
	return s.invoke(call, call.command.Run)
}

// invoke has urfave/cli read the flags' values, and then calls run.
func (s *Session) invoke(call invocation, run func(*Session) error) error {
	app := &cli.App{
		Name:                      call.command.Path(),
		Flags:                     call.command.AllFlags(),
		HideHelp:                  true,
		DisableSliceFlagSeparator: true, // a path may hold a comma
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              func(_ *cli.Context, err error, _ bool) error { return call.command.misused("%w", err) },
		Action: func(flags *cli.Context) error {
			s.command, s.Flags, s.Args = call.command, flags, call.args
			s.Quiet, s.Verbose = flags.Bool("quiet"), flags.Bool("verbose")
			return run(s)
		},
	}
	return app.RunContext(s.Context, call.ordered())
}

// A failure is an error as --json prints it.
type failure struct {
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	ExitCode int    `json:"exit_code"`
}

// finish prints err, if there is one, and returns the exit code.
func (s *Session) finish(err error) int {
	if err == nil {
		return 0
	}
	report := failure{err.Error(), fault.HintOf(err), int(fault.KindOf(err))}
	if s.Context.Err() != nil && !s.command.Serves || errors.Is(err, context.Canceled) {
		report = failure{Message: "interrupted", ExitCode: exitInterrupted}
	}
	s.Terminal.Err.Printf("%s %s\n", term.Red.Text("error:"), hanging(report.Message))
	if report.Hint != "" {
		s.Terminal.Err.Printf("%s %s\n", term.Cyan.Text("hint:"), hanging(report.Hint))
	}
	if s.JSON && !s.emitted { // stdout holds one document, never two
		_ = s.Out.JSON(map[string]failure{"error": report}) // strings always encode
	}
	return report.ExitCode
}

// hanging indents every line after the first, so that text from a package
// cannot pass for a line of the program's own.
func hanging(text string) term.Text {
	return term.Plain.Lines(strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
}
