package cli

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr"
)

// judgeFlags are for every command that runs cases; [session.evalOptions] reads
// them. Where skill-creator has the flag, it has that name.
func judgeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "eval-set", Usage: "read the trigger cases from `FILE`"},
		cmdline.Choice(&cli.StringFlag{Name: "judge", Usage: "the `JUDGE` that puts the queries", DefaultText: "claude, if it is installed"}, "claude", "api"),
		&cli.StringFlag{Name: "model", Usage: "the `MODEL` to ask", DefaultText: "sonnet"},
		&cli.IntFlag{Name: "runs", Aliases: []string{"runs-per-query"}, Value: eval.DefaultRuns, Usage: "ask each query up to `N` times", Action: cmdline.Within("runs", 1, 25)},
		&cli.IntFlag{Name: "num-workers", Value: eval.DefaultWorkers, Usage: "run `N` queries at once", Action: cmdline.Within("num-workers", 1, 64)},
		&cli.IntFlag{Name: "timeout", Value: int(eval.DefaultTimeout.Seconds()), Usage: "allow each try of a query `SECONDS`", Action: cmdline.Within("timeout", 1, 3600)},
		&cli.BoolFlag{Name: "no-cache", Usage: "ask again, even where a verdict is kept"},
		&cli.StringFlag{Name: "report", Usage: "write an HTML page to `FILE`, or JUnit if it ends in .xml"},
	}
}

func thresholdFlag() cli.Flag {
	return &cli.Float64Flag{Name: "threshold", Usage: "the `SHARE` of cases that must pass", DefaultText: "the manifest's, or 0.9", Action: cmdline.Within("threshold", 0.01, 1)}
}

// trialFlags are for experiments. A release is judged on its own description, by a plain majority.
func trialFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "skill-path", Usage: "the skill's `DIR`, in place of the argument"},
		&cli.StringFlag{Name: "description", Usage: "test `TEXT` in place of the skill's description"},
		&cli.Float64Flag{Name: "trigger-threshold", Value: eval.DefaultTriggerRate, Usage: "the `SHARE` of runs that makes a trigger", Action: cmdline.Within("trigger-threshold", 0.01, 1)},
	}
}

func (s *session) evalOptions() pkgmgr.EvalOptions {
	return pkgmgr.EvalOptions{
		Judge: s.Flags.String("judge"), Model: s.Flags.String("model"), NoCache: s.Flags.Bool("no-cache"),
		CasesFile: s.Flags.String("eval-set"), Description: s.Flags.String("description"), Threshold: s.Flags.Float64("threshold"),
		Runs: s.Flags.Int("runs"), TriggerRate: s.Flags.Float64("trigger-threshold"),
		Workers: s.Flags.Int("num-workers"), Timeout: time.Duration(s.Flags.Int("timeout")) * time.Second,
		Confirm: func(question string) (bool, error) { return s.Terminal.Confirm(s.Context, question) },
	}
}

// skillPath returns the skill that the argument or --skill-path names.
func (s *session) skillPath() (string, error) {
	if !s.Flags.IsSet("skill-path") {
		return s.Arg(0, "."), nil
	}
	if len(s.Args) > 0 {
		return "", s.Misused("name the skill once: as the argument, or with --skill-path")
	}
	return s.Flags.String("skill-path"), nil
}

// writeReport obeys --report. To skill-creator "none" asks for no report, and "auto" for one anywhere.
func (s *session) writeReport(run report.Run) error {
	file, write := s.Flags.String("report"), run.HTML
	switch {
	case file == "" || file == "none":
		return nil
	case file == "auto":
		dir, err := os.MkdirTemp("", "skillpm-report-")
		if err != nil {
			return err
		}
		file = filepath.Join(dir, "report.html")
	case strings.EqualFold(filepath.Ext(file), ".xml"):
		write = run.JUnit
	}
	if err := atomicfile.Stream(file, 0o644, write); err != nil {
		return fault.New("writing the report: %w", err).Hint("give --report another file; the verdicts are kept")
	}
	s.Note("Wrote %s", file)
	return nil
}
