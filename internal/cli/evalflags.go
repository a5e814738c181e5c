package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

// judgeFlags are for every command that runs cases; [session.evalOptions] reads
// them. Where skill-creator has the flag, it has that name.
func judgeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "eval-set", Usage: "read the trigger cases from `FILE`"},
		choice("judge", "the `JUDGE` that puts the queries", "claude, if it is installed", "claude", "api"),
		&cli.StringFlag{Name: "model", Usage: "the `MODEL` to ask", DefaultText: "sonnet"},
		&cli.IntFlag{Name: "runs", Aliases: []string{"runs-per-query"}, Value: eval.DefaultRuns, Usage: "ask each query up to `N` times", Action: within("runs", 1, 25)},
		&cli.IntFlag{Name: "num-workers", Value: eval.DefaultWorkers, Usage: "run `N` queries at once", Action: within("num-workers", 1, 64)},
		&cli.IntFlag{Name: "timeout", Value: int(eval.DefaultTimeout.Seconds()), Usage: "allow each try of a query `SECONDS`", Action: within("timeout", 1, 3600)},
		&cli.BoolFlag{Name: "no-cache", Usage: "ask again, even where a verdict is kept"},
		&cli.StringFlag{Name: "report", Usage: "write an HTML page to `FILE`, or JUnit if it ends in .xml"},
	}
}

func thresholdFlag() cli.Flag {
	return &cli.Float64Flag{Name: "threshold", Usage: "the `SHARE` of cases that must pass", DefaultText: "the manifest's, or 0.9", Action: within("threshold", 0.01, 1)}
}

// trialFlags are for experiments. A release is judged on its own description, by a plain majority.
func trialFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "skill-path", Usage: "the skill's `DIR`, in place of the argument"},
		&cli.StringFlag{Name: "description", Usage: "test `TEXT` in place of the skill's description"},
		&cli.Float64Flag{Name: "trigger-threshold", Value: eval.DefaultTriggerRate, Usage: "the `SHARE` of runs that makes a trigger", Action: within("trigger-threshold", 0.01, 1)},
	}
}

func within[N int | float64](name string, least, most N) func(*cli.Context, N) error {
	return func(_ *cli.Context, value N) error {
		if least <= value && value <= most {
			return nil
		}
		return fault.Usage("--%s cannot be %v", name, value).Hint("give a number from %v to %v", least, most)
	}
}

func (s *session) evalOptions() pkgmgr.EvalOptions {
	return pkgmgr.EvalOptions{
		Judge: s.flags.String("judge"), Model: s.flags.String("model"), NoCache: s.flags.Bool("no-cache"),
		CasesFile: s.flags.String("eval-set"), Description: s.flags.String("description"), Threshold: s.flags.Float64("threshold"),
		Runs: s.flags.Int("runs"), TriggerRate: s.flags.Float64("trigger-threshold"),
		Workers: s.flags.Int("num-workers"), Timeout: time.Duration(s.flags.Int("timeout")) * time.Second,
		Confirm: func(question string) (bool, error) {
			agreed, err := s.terminal.Confirm(s.ctx, question)
			if errors.Is(err, term.ErrNotInteractive) {
				return false, nil
			}
			return agreed, err
		},
	}
}

// skillPath returns the skill that the argument or --skill-path names.
func (s *session) skillPath() (string, error) {
	if !s.flags.IsSet("skill-path") {
		return s.arg(0, "."), nil
	}
	if len(s.args) > 0 {
		return "", s.command.misused("name the skill once: as the argument, or with --skill-path")
	}
	return s.flags.String("skill-path"), nil
}

// writeReport obeys --report. To skill-creator "none" asks for no report, and "auto" for one anywhere.
func (s *session) writeReport(run report.Run) error {
	file, write := s.flags.String("report"), run.HTML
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
	s.note("Wrote %s", file)
	return nil
}
