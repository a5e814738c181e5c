package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
)

// exitInterrupted is the code that shells give a command ended by Ctrl-C.
const exitInterrupted = 130

// A failure is an error as --json prints it.
type failure struct {
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
	ExitCode int    `json:"exit_code"`
}

// finish prints err, if there is one, and returns the exit code.
func (s *session) finish(err error) int {
	if err == nil {
		return 0
	}
	report := failure{err.Error(), fault.HintOf(err), int(fault.KindOf(err))}
	if s.ctx.Err() != nil || errors.Is(err, context.Canceled) {
		report = failure{Message: "interrupted", ExitCode: exitInterrupted}
	}
	s.terminal.Err.Printf("%s %s\n", term.Red.Text("error:"), hanging(report.Message))
	if report.Hint != "" {
		s.terminal.Err.Printf("%s %s\n", term.Cyan.Text("hint:"), hanging(report.Hint))
	}
	if s.json && !s.emitted { // stdout holds one document, never two
		_ = s.out.JSON(map[string]failure{"error": report}) // strings always encode
	}
	return report.ExitCode
}

// hanging indents every line after the first, so that text from a package
// cannot pass for a line of skillpm's own.
func hanging(text string) term.Text {
	return term.Plain.Lines(strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
}
