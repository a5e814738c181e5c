package cli

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

// A session is one run of one command.
type session struct {
	ctx      context.Context // cancelled by Ctrl-C or SIGTERM
	command  *command
	args     []string
	flags    *cli.Context
	terminal *term.Terminal
	out      *term.Printer // stdout, for the text given to emit

	json, quiet, verbose bool

	emitted  bool
	loaded   *pkgmgr.Manager
	lastStep atomic.Value // a string
}

// arg returns an optional argument, or fallback if it was left out.
func (s *session) arg(index int, fallback string) string {
	if index < len(s.args) {
		return s.args[index]
	}
	return fallback
}

// require checks that flags which the command cannot do without were given.
func (s *session) require(names ...string) error {
	for _, name := range names {
		if !s.flags.IsSet(name) {
			return s.command.misused("`%s` needs --%s", s.command.path(), name)
		}
	}
	return nil
}

// manager returns the Manager, set up from --policy and --offline. It reads the
// user's configuration, so commands that need none do not call it.
func (s *session) manager() (*pkgmgr.Manager, error) {
	if s.loaded == nil {
		manager, err := pkgmgr.New()
		if err != nil {
			return nil, err
		}
		manager.Policies = s.flags.StringSlice("policy")
		manager.Offline = s.flags.Bool("offline")
		manager.Progress = s.progress
		s.loaded = manager
	}
	return s.loaded, nil
}

// progress shows how far long work has come, and under --verbose names each new
// step on a line of its own. Any goroutine may call it.
func (s *session) progress(event pkgmgr.Event) {
	if step := strings.TrimSpace(event.Activity + " " + event.Subject); s.verbose && s.lastStep.Swap(step) != step {
		s.debug("%s", step)
	}
	if !s.quiet {
		s.terminal.Progress(term.Step{Activity: event.Activity, Subject: event.Subject, Done: event.Done, Total: event.Total})
	}
}

// emit prints the command's one result: value under --json, nothing under
// --quiet, and otherwise whatever text prints to s.out. A command that has both
// a report and a verdict emits the report and then returns its error.
func (s *session) emit(value any, text func()) error {
	s.emitted = true
	if s.json {
		return s.out.JSON(value)
	}
	if !s.quiet {
		text()
	}
	return nil
}

// warn prints a warning. Like note and debug, it escapes its arguments, writes
// to stderr and ends the line.
func (s *session) warn(format string, args ...any) {
	s.terminal.Err.Printf("%s "+format+"\n", append([]any{term.Yellow.Text("warning:")}, args...)...)
}

// note prints a remark that is not part of the result, unless --quiet.
func (s *session) note(format string, args ...any) {
	if !s.quiet {
		s.terminal.Err.Printf(format+"\n", args...)
	}
}

// debug prints a remark only under --verbose.
func (s *session) debug(format string, args ...any) {
	if s.verbose {
		s.note(format, args...)
	}
}

// mayAsk reports whether someone is there to answer a question, and has not declined to.
func (s *session) mayAsk() bool { return s.terminal.Interactive() && !s.flags.Bool("yes") }

// password asks for a secret. Off a terminal it fails with the hint, which
// names the flag or variable to use instead.
func (s *session) password(question, hint string) (string, error) {
	secret, err := s.terminal.Password(s.ctx, question)
	return secret, unanswered(err, question, hint)
}

// ask is like password, for an answer that may be shown.
func (s *session) ask(question, hint string) (string, error) {
	answer, err := s.terminal.Ask(s.ctx, question)
	return answer, unanswered(err, question, hint)
}

// pick is like ask, for a choice of one or more options. It returns their indexes.
func (s *session) pick(question string, options []term.Option, hint string) ([]int, error) {
	indexes, err := s.terminal.Pick(s.ctx, question, options)
	return indexes, unanswered(err, question, hint)
}

func unanswered(err error, question, hint string) error {
	if errors.Is(err, term.ErrNotInteractive) {
		return fault.Usage("%w: %s", err, strings.TrimSuffix(question, ":")).Hint("%s", hint)
	}
	return err
}
