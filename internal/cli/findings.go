package cli

import (
	"cmp"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/skill/check"
)

func (s *session) printFinding(finding check.Finding) {
	s.Out.Printf("%s %s\n  %s\n", severityLabel(string(finding.Severity)), finding, finding.Remedy)
}

func severityLabel(severity string) term.Text {
	styles := map[string]term.Style{"error": term.Red, "warning": term.Yellow, "note": term.Dim}
	return styles[severity].Text(severity + ":")
}

// A tally sums up the findings of check or doctor.
type tally struct {
	errors, warnings int
	firstError       check.Finding
}

func (t *tally) add(findings []check.Finding) {
	for _, finding := range findings {
		if finding.Severity == check.Warning {
			t.warnings++
		}
		if finding.Severity == check.Error {
			t.errors++
			t.firstError = cmp.Or(t.firstError, finding)
		}
	}
}

func (t tally) String() string { return count(t.errors, "error") + ", " + count(t.warnings, "warning") }

// verdict is the error that ends a command whose findings have been emitted.
func (s *session) verdict(t tally, hint string) error {
	switch {
	case t.errors == 0:
		return nil
	case s.Quiet: // nothing else has said what is wrong
		return fault.Refuse("%s", t.firstError).Hint("%s", t.firstError.Remedy)
	}
	return fault.Refuse("found %s", count(t.errors, "error")).Hint("%s", hint)
}
