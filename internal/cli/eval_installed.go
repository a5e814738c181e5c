package cli

import (
	"cmp"
	"slices"

	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

func evalInstalled(s *session, manager *pkgmgr.Manager) error {
	if len(s.args) > 0 || slices.ContainsFunc([]string{"skill-path", "eval-set", "description", "suggest"}, s.flags.IsSet) {
		return s.command.misused("--installed tests all skills as they are, so it takes no skill, cases or description")
	}
	kind, _, err := s.scopeChoice()
	if err != nil {
		return err
	}
	result, err := manager.EvalInstalled(s.ctx, scope.Kind(kind), s.evalOptions())
	if err != nil {
		return err
	}
	err = s.emit(result, func() {
		for _, r := range result.Skills {
			printCases(s.out, r, s.verbose)
			printScore(s.out, r)
		}
		for _, clash := range result.Clashes {
			s.out.Printf("%s takes %s of %s\n", term.Red.Text(clash.TakenBy), count(len(clash.Queries), "query"), clash.Skill)
		}
		if len(result.NameOnly) > 0 {
			s.out.Printf("Listed by name only, for want of room: %s\n", s.few(result.NameOnly))
		}
		if len(result.Untested) > 0 {
			s.out.Printf("Present, but with no cases to run: %s\n", s.few(result.Untested))
		}
		s.out.Printf("Judged by %s\n%s\n", result.Skills[0].Judge, describeCost(result.Cost))
	})
	return cmp.Or(err, s.writeReport(report.Run{Reports: result.Skills, Cost: result.Cost}), result.Err())
}
