package cli

import (
	"cmp"
	"slices"

	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/term"
)

func evalInstalled(s *session) error {
	if len(s.Args) > 0 || slices.ContainsFunc([]string{"skill-path", "eval-set", "description", "suggest"}, s.Flags.IsSet) {
		return s.Misused("--installed tests all skills as they are, so it takes no skill, cases or description")
	}
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	result, err := manager.EvalInstalled(s.Context, choice.Kind, s.evalOptions())
	if err != nil {
		return err
	}
	err = s.Emit(result, func() {
		for _, r := range result.Skills {
			printCases(s.Out, r, s.Verbose)
			printScore(s.Out, r)
		}
		for _, clash := range result.Clashes {
			s.Out.Printf("%s takes %s of %s\n", term.Red.Text(clash.TakenBy), count(len(clash.Queries), "query"), clash.Skill)
		}
		if len(result.NameOnly) > 0 {
			s.Out.Printf("Listed by name only, for want of room: %s\n", s.few(result.NameOnly))
		}
		if len(result.Untested) > 0 {
			s.Out.Printf("Present, but with no cases to run: %s\n", s.few(result.Untested))
		}
		s.Out.Printf("Judged by %s\n%s\n", result.Skills[0].Judge, describeCost(result.Cost))
	})
	return cmp.Or(err, s.writeReport(report.Run{Reports: result.Skills, Cost: result.Cost}), result.Err())
}
