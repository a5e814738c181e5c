package cli

import (
	"cmp"
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

// verifyScope is `verify` with no source.
func (s *session) verifyScope() error {
	_, choice, err := s.inScope()
	if err != nil {
		return err
	}
	manager, trusted, err := s.verifier()
	if err != nil {
		return err
	}
	report, err := manager.VerifyScope(s.Context, choice, trusted...)
	if err != nil {
		return err
	}
	return cmp.Or(s.Emit(report, func() { s.printVerdicts(report) }), report.Err())
}

func (s *session) printVerdicts(report *pkgmgr.ScopeReport) {
	table := s.Out.Table()
	for _, verdict := range report.Skills {
		cells := standing(verdict.Skill)
		if verdict.Unmanaged {
			cells[0] = term.Dim.Text("not managed")
		}
		table.Row(append(append([]any{mark(len(verdict.Problems) == 0), verdict.Name, verdict.Revision}, cells...), term.Dim.Text(strings.Join(verdict.Notes, "; ")))...)
	}
	table.Print()
	for _, verdict := range report.Skills {
		for _, problem := range verdict.Problems {
			s.Out.Printf("  %s: %s\n", verdict.Name, problem)
		}
	}
	if report.OK {
		s.Out.Printf("Checked %s in %s\n", count(len(report.Skills), "skill"), whereIs(report.Scope))
	}
}
