package cli

import (
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

// verifyScope is `verify` with no source.
func (s *session) verifyScope() error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	trusted, err := s.trustedSigners()
	if err != nil {
		return err
	}
	report, err := manager.VerifyScope(s.ctx, choice, trusted...)
	if err != nil {
		return err
	}
	if err := s.emit(report, func() { s.printVerdicts(report) }); err != nil {
		return err
	}
	return report.Err()
}

func (s *session) printVerdicts(report *pkgmgr.ScopeReport) {
	table := s.out.Table()
	for _, verdict := range report.Skills {
		mark, cells := term.Green.Text("ok"), standing(verdict.Skill)
		if len(verdict.Problems) > 0 {
			mark = term.Red.Text("FAIL")
		}
		if verdict.Unmanaged {
			cells[0] = term.Dim.Text("not managed")
		}
		table.Row(append(append([]any{mark, verdict.Name, verdict.Revision}, cells...), term.Dim.Text(strings.Join(verdict.Notes, "; ")))...)
	}
	table.Print()
	for _, verdict := range report.Skills {
		for _, problem := range verdict.Problems {
			s.out.Printf("  %s: %s\n", verdict.Name, problem)
		}
	}
	if report.OK {
		s.out.Printf("Checked %s in %s\n", count(len(report.Skills), "skill"), whereIs(report.Scope))
	}
}
