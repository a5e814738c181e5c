package cmdline

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/term"
)

// A Session is one run of one command.
type Session struct {
	Context  context.Context // cancelled by Ctrl-C or SIGTERM
	Args     []string        // as many as the command's usage text allows
	Flags    *cli.Context
	Terminal *term.Terminal
	Out      *term.Printer // stdout, for the text given to Emit

	JSON, Quiet, Verbose bool

	command *Command
	emitted bool
}

// Arg returns an optional argument, or fallback if it was left out.
func (s *Session) Arg(index int, fallback string) string {
	if index < len(s.Args) {
		return s.Args[index]
	}
	return fallback
}

// Misused returns a usage error that points to the command's help.
func (s *Session) Misused(format string, args ...any) error {
	return s.command.misused(format, args...)
}

// Emit prints the command's one result: value under --json, nothing under
// --quiet, and otherwise whatever text prints to s.Out. A command that has both
// a report and a verdict emits the report and then returns its error.
func (s *Session) Emit(value any, text func()) error {
	s.emitted = true
	if s.JSON {
		return s.Out.JSON(value)
	}
	if !s.Quiet {
		text()
	}
	return nil
}

// Warn prints a warning. Like Note and Debug, it escapes its arguments, writes
// to stderr and ends the line.
func (s *Session) Warn(format string, args ...any) {
	s.Terminal.Err.Printf("%s "+format+"\n", append([]any{term.Yellow.Text("warning:")}, args...)...)
}

// Note prints a remark that is not part of the result, unless --quiet.
func (s *Session) Note(format string, args ...any) {
	if !s.Quiet {
		s.Terminal.Err.Printf(format+"\n", args...)
	}
}

// Debug prints a remark only under --verbose.
func (s *Session) Debug(format string, args ...any) {
	if s.Verbose {
		s.Note(format, args...)
	}
}
