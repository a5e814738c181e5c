// Package cli is skillpm's command line: flags, questions, text and JSON. The
// work itself is done by pkgmgr and the packages beneath it, which never print.
//
// Each command has a file with a function that returns its [command], and a
// line in [commandTable]; cache.go is the shortest. A command is given a
// [session], calls one operation, and hands the result to [session.emit]. It
// returns errors rather than printing them: package fault gives each its exit
// code and hint.
//
// Commands are tested from the outside, by the scripts in testdata/script.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/term"
)

// Main runs the process's command line and returns its exit code.
func Main() int {
	paceCollector(struct{}{})

	// The first signal cancels the context, so that the command stops cleanly.
	// That also removes the handler, so that a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	terminal := term.Open(os.Stdin, os.Stdout, os.Stderr)
	s := &session{ctx: ctx, terminal: terminal, out: terminal.Out}
	err := s.dispatch(os.Args[1:])
	terminal.EndProgress()
	if err == nil {
		err = s.out.Err()
	}
	return s.finish(err)
}

func (s *session) dispatch(words []string) error {
	if len(words) > 0 && words[0] == completeWord {
		s.complete(words[1:])
		return nil
	}
	call := sortWords(rootCommand(), words)
	chosen := call.command
	s.json = call.wantsJSON()
	switch {
	case chosen.run == nil && len(call.args) > 0:
		return unknownCommand(chosen, call.args[0])
	case call.help, len(words) == 0:
		printHelp(s.out, chosen)
		return nil
	case call.version:
		version := buildinfo.Version()
		return s.emit(map[string]string{"version": version}, func() { s.out.Printf("skillpm %s\n", version) })
	}
	return s.invoke(call)
}

// invoke parses the flags and runs the command.
func (s *session) invoke(call invocation) error {
	chosen := call.command
	ordered, err := call.ordered()
	if err != nil {
		return err
	}
	if chosen.run == nil {
		return chosen.misused("`%s` needs a command", chosen.path())
	}
	app := &cli.App{
		Name:                      chosen.path(),
		Flags:                     chosen.allFlags(),
		HideHelp:                  true,
		DisableSliceFlagSeparator: true, // a path may hold a comma
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              func(_ *cli.Context, err error, _ bool) error { return chosen.misused("%w", err) },
		Action: func(flags *cli.Context) error {
			s.command, s.flags, s.args = chosen, flags, call.args
			s.quiet, s.verbose = flags.Bool("quiet"), flags.Bool("verbose")
			return chosen.run(s)
		},
	}
	return app.RunContext(s.ctx, ordered)
}
