package report_test

import (
	"os"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/report"
)

func ExampleRun_JUnit() {
	miss := eval.Result{Case: eval.Case{Query: "Q&A minutes", ShouldTrigger: true}, Runs: 2, TakenBy: []string{"summarize"}}
	run := report.Run{Reports: []eval.Report{{Skill: "notes", Results: []eval.Result{miss}, Summary: eval.Summary{Total: 1, Failed: 1}}}}
	_ = run.JUnit(os.Stdout)
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites>
	//   <testsuite name="notes" tests="1" failures="1" skipped="0">
	//     <testcase name="Q&amp;A minutes" classname="notes">
	//       <failure message="should trigger, and triggered in 0 of 2 runs">taken by summarize</failure>
	//     </testcase>
	//   </testsuite>
	// </testsuites>
}
