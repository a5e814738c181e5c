package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/pkgmgr"
)

func tuneCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "tune",
		Args:    "[DIR]",
		Summary: "Look for a description that triggers better",
		Details: `Tests the description, has the model propose another from the failures, and
tests that. Some cases are held out of the proposer's sight, and the description
that does best on them wins. No file changes without --write.`,
		JSON: []any{pkgmgr.Tuning{}},
		Flags: slices.Concat([]cli.Flag{
			&cli.BoolFlag{Name: "write", Usage: "put the best description in SKILL.md"},
			&cli.IntFlag{Name: "max-iterations", Value: eval.DefaultIterations, Usage: "test up to `N` descriptions, the present one included", Action: cmdline.Within("max-iterations", 1, 50)},
			&cli.Float64Flag{Name: "holdout", Value: eval.DefaultHoldout, Usage: "the `SHARE` of cases to hold out", Action: cmdline.Within("holdout", 0, 0.9)},
		}, judgeFlags(), trialFlags()),
		Examples: `# See whether another description does better
skillpm tune meeting-notes

# Keep it if it does
skillpm tune --write`,
		Run: action(runTune),
	}
}

func runTune(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	path, err := s.skillPath()
	if err != nil {
		return err
	}
	tuning, err := manager.Tune(s.Context, path, s.evalOptions(), eval.TuneOptions{
		Iterations: s.Flags.Int("max-iterations"),
		Holdout:    s.Flags.Float64("holdout"),
		Tested: func(i eval.Iteration) {
			s.Note("%d. train %d/%d, held out %d/%d: %s", i.Number, i.TrainPassed, i.TrainTotal, i.TestPassed, i.TestTotal, oneLine(i.Description))
		},
	})
	if err != nil {
		return err
	}
	// The description was paid for, so it is printed even if it cannot be written.
	var unwritten error
	if s.Flags.Bool("write") {
		unwritten = tuning.Write()
	}
	err = s.Emit(tuning, func() { s.printTuning(tuning) })
	return cmp.Or(err, unwritten, s.writeReport(report.Run{Reports: []eval.Report{tuning.Report}, Cost: tuning.Cost, History: tuning.History}))
}

func (s *session) printTuning(t *pkgmgr.Tuning) {
	printCases(s.Out, t.Report, false)
	s.Out.Printf("best_description: %s\nbest_score: %s\n", oneLine(t.Best), t.BestScore)
	switch first := t.History[0]; {
	case t.Written:
		s.Out.Printf("Wrote it to %s\n", fromHere(t.File))
	case t.Pending:
		s.Out.Printf("To keep it, paste it into %s, or tune again with --write\n", fromHere(t.File))
	case first.TrainFailed+first.TestFailed == 0:
		s.Out.Printf("Nothing got better: the description already passes every case\n")
	case first.TrainFailed == 0:
		s.Out.Printf("Nothing got better: only held-out cases fail, so there was nothing to learn from; add cases like them\n")
	default:
		s.Out.Printf("Nothing got better in %s\n", count(t.IterationsRun-1, "proposal"))
	}
	s.Out.Printf("%s\n", describeCost(t.Cost))
}
