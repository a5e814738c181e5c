package site

import "github.com/skillpm/skillpm/signing"

// evalChart is a publisher's trigger cases, with a bar for each.
type evalChart struct {
	signing.Evals
	Groups []evalGroup
}

type evalGroup struct {
	Title string
	Bars  []evalBar
}

type evalBar struct {
	signing.EvalCase
	Percent int // of its runs that triggered the skill
}

// chartOf returns nil if the publisher said nothing of evals.
func chartOf(evals signing.Evals) *evalChart {
	if len(evals.Cases) == 0 && !evals.Exempt && evals.Skipped == "" {
		return nil
	}
	should, shouldNot := evalGroup{Title: "Should trigger"}, evalGroup{Title: "Should not trigger"}
	for _, each := range evals.Cases {
		group := &shouldNot
		if each.ShouldTrigger {
			group = &should
		}
		group.Bars = append(group.Bars, evalBar{each, min(100, max(0, 100*each.Triggers/max(each.Runs, 1)))})
	}
	return &evalChart{evals, []evalGroup{should, shouldNot}}
}
