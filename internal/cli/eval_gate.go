package cli

import (
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/pkgmgr"
)

// evalGate returns the gate for publish. It shows each skill's failures and score
// as they come, on stderr, and brings --report up to date even if the skill is refused.
func (s *session) evalGate(manager *pkgmgr.Manager) pkgmgr.EvalGate {
	var run report.Run
	return manager.RunEvals(s.evalOptions(), func(e pkgmgr.Evaluation) error {
		if !s.Quiet {
			printCases(s.Terminal.Err, e.Report, s.Verbose)
			printScore(s.Terminal.Err, e.Report)
			s.Note("%s", describeCost(e.Cost))
		}
		run.Reports = append(run.Reports, e.Report)
		run.Cost.Add(e.Cost)
		return s.writeReport(run)
	})
}
