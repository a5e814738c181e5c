package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func evalCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "eval",
		Args:    "[DIR]",
		Summary: "Test that a skill triggers when it should, and only then",
		Details: `Puts each trigger case to a model, and lets the majority of runs decide. The
model sees the skill's name and description; no tool that it calls is run. The
cases are skill-creator's, by default in evals/trigger-eval.json.

It exits 3 if too few cases pass for publish, and 1 if a query got no verdict.`,
		JSON: []any{pkgmgr.Evaluation{}, pkgmgr.InstalledEvaluation{}, pkgmgr.Suggestion{}},
		Flags: slices.Concat(judgeFlags(), trialFlags(), []cli.Flag{
			thresholdFlag(),
			&cli.BoolFlag{Name: "suggest", Usage: "have the model draft cases for a skill that has none"},
			&cli.BoolFlag{Name: "installed", Usage: "test the installed skills together, and see which takes another's queries"},
			cmdline.Choice(&cli.StringFlag{Name: "scope", Usage: "the `SCOPE` for --installed", DefaultText: "project, with your personal skills"}, "project", "personal"),
			globalFlag(),
		}),
		Examples: `# Run a skill's cases
skillpm eval meeting-notes

# Run them in CI, with ANTHROPIC_API_KEY set
skillpm eval --judge api --report evals.xml

# See whether this project's skills get in each other's way
skillpm eval --installed`,
		Run: action(runEval),
	}
}

func runEval(s *session) error {
	if s.Flags.Bool("installed") {
		return evalInstalled(s)
	}
	if s.namesScope() {
		return s.Misused("a scope goes only with --installed")
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	path, err := s.skillPath()
	if err != nil {
		return err
	}
	if s.Flags.Bool("suggest") {
		return suggestCases(s, manager, path)
	}
	result, err := manager.Eval(s.Context, path, s.evalOptions())
	if err != nil {
		return err
	}
	s.Debug("Read the cases from %s", result.CasesFile)
	err = s.Emit(result, func() {
		if result.Exempt {
			s.Out.Printf("The model is never offered %s, so it needs no trigger cases\n", result.Skill)
			return
		}
		printCases(s.Out, result.Report, true)
		printScore(s.Out, result.Report)
		s.Out.Printf("Judged by %s\n%s\n", result.Judge, describeCost(result.Cost))
	})
	return cmp.Or(err, s.writeReport(report.Run{Reports: []eval.Report{result.Report}, Cost: result.Cost}), result.Err())
}

func suggestCases(s *session, manager *pkgmgr.Manager, path string) error {
	suggestion, err := manager.SuggestCases(s.Context, path, s.evalOptions())
	if err != nil {
		return err
	}
	return s.Emit(suggestion, func() {
		table := s.Out.Table()
		table.Overflow = term.Cut
		for _, c := range suggestion.Cases {
			table.Row(c.Expectation(), oneLine(c.Query))
		}
		table.Print()
		s.Out.Printf("Wrote %s to %s; read them before you rely on them\n%s\n",
			count(len(suggestion.Cases), eval.ModelLabelled+" case"), fromHere(suggestion.File), describeCost(suggestion.Cost))
	})
}

// printCases prints a line for each case, or only for those that failed.
func printCases(out *term.Printer, r eval.Report, all bool) {
	table := out.Table()
	table.Overflow = term.Cut
	for _, result := range r.Results {
		if all || !result.Pass {
			table.Row(mark(result.Pass), fmt.Sprintf("%d/%d", result.Triggers, result.Runs), result.Expectation(), oneLine(result.Query))
		}
		for _, hint := range result.Hints() {
			table.Row("", "", "", term.Dim.Text("↳ "+hint))
		}
	}
	for _, c := range r.NotScored {
		if all {
			table.Row(term.Dim.Text("skip"), "", "slash command", oneLine(c.Query))
		}
	}
	table.Print()
}

func printScore(out *term.Printer, r eval.Report) {
	var remarks string
	if drafted := slices.DeleteFunc(slices.Clone(r.Results), func(r eval.Result) bool { return r.Origin == "" }); len(drafted) > 0 {
		remarks += fmt.Sprintf(", %d %s", len(drafted), eval.ModelLabelled)
	}
	if len(r.NotScored) > 0 {
		remarks += fmt.Sprintf(", %d not scored", len(r.NotScored))
	}
	s := r.Summary
	out.Printf("%s: %d/%d passed%s; precision %s, recall %s, accuracy %s\n", r.Skill, s.Passed, s.Total, remarks, s.Precision, s.Recall, s.Accuracy)
}

func describeCost(cost eval.Cost) string {
	text := fmt.Sprintf("Used %s, %s tokens in and %s out", count(cost.Calls, "call"),
		humanize.Comma(int64(cost.InputTokens)), humanize.Comma(int64(cost.OutputTokens)))
	if cost.Calls == 0 {
		text = "Used no calls"
	}
	if cost.Kept > 0 {
		text += fmt.Sprintf("; %s from the cache", count(cost.Kept, "verdict"))
	}
	return text
}
