package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/pkgmgr"
)

func tuneCommand() *command {
	return &command{
		name:    "tune",
		args:    "[DIR]",
		summary: "Look for a description that triggers better",
		details: `Tests the description, has the model propose another from the failures, and
tests that. Some cases are held out of the proposer's sight, and the description
that does best on them wins. No file changes without --write.`,
		json: "{original_description, best_description, best_score, best_train_score, best_test_score, improved, written, iterations_run, exit_reason, history, usage}",
		flags: slices.Concat([]cli.Flag{
			&cli.BoolFlag{Name: "write", Usage: "put the best description in SKILL.md"},
			&cli.IntFlag{Name: "max-iterations", Value: eval.DefaultIterations, Usage: "test up to `N` descriptions, the present one included", Action: within("max-iterations", 1, 50)},
			&cli.Float64Flag{Name: "holdout", Value: eval.DefaultHoldout, Usage: "the `SHARE` of cases to hold out", Action: within("holdout", 0, 0.9)},
		}, judgeFlags(), trialFlags()),
		examples: []example{
			{"skillpm tune meeting-notes", "See whether another description does better"},
			{"skillpm tune --write", "Keep it if it does"},
		},
		run: runTune,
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
	tuning, err := manager.Tune(s.ctx, path, s.evalOptions(), eval.TuneOptions{
		Iterations: s.flags.Int("max-iterations"),
		Holdout:    s.flags.Float64("holdout"),
		Tested: func(i eval.Iteration) {
			s.note("%d. train %d/%d, held out %d/%d: %s", i.Number, i.TrainPassed, i.TrainTotal, i.TestPassed, i.TestTotal, oneLine(i.Description))
		},
	})
	if err != nil {
		return err
	}
	// The description was paid for, so it is printed even if it cannot be written.
	var unwritten error
	if s.flags.Bool("write") {
		unwritten = tuning.Write()
	}
	err = s.emit(tuning, func() { s.printTuning(tuning) })
	return cmp.Or(err, unwritten, s.writeReport(report.Run{Reports: []eval.Report{tuning.Report}, Cost: tuning.Cost, History: tuning.History}))
}

func (s *session) printTuning(t *pkgmgr.Tuning) {
	printCases(s.out, t.Report, false)
	s.out.Printf("best_description: %s\nbest_score: %s\n", oneLine(t.Best), t.BestScore)
	switch first := t.History[0]; {
	case t.Written:
		s.out.Printf("Wrote it to %s\n", fromHere(t.File))
	case t.Pending:
		s.out.Printf("To keep it, paste it into %s, or tune again with --write\n", fromHere(t.File))
	case first.TrainFailed+first.TestFailed == 0:
		s.out.Printf("Nothing got better: the description passes every case already\n")
	case first.TrainFailed == 0:
		s.out.Printf("Nothing got better: only held-out cases fail, so there was nothing to learn from; add cases like them\n")
	default:
		s.out.Printf("Nothing got better in %s\n", count(t.IterationsRun-1, "proposal"))
	}
	s.out.Printf("%s\n", describeCost(t.Cost))
}
