package signing

import (
	"slices"
	"testing"
	"time"
)

func TestTheBarIsRecomputedFromTheCases(t *testing.T) {
	hit, miss := EvalCase{"", true, 2, 3, ""}, EvalCase{"", true, 1, 3, ""}
	quiet, noisy := EvalCase{"", false, 0, 2, ""}, EvalCase{"", false, 1, 2, ""}
	hitsAnd := func(hits int, more ...EvalCase) []EvalCase {
		return append(slices.Repeat([]EvalCase{hit}, hits), more...)
	}
	for name, test := range map[string]struct {
		evals Evals
		meets bool
		words string
	}{
		"all passed":             {Evals{Cases: hitsAnd(1, quiet)}, true, "2/2"},
		"exactly 90%":            {Evals{Cases: hitsAnd(8, quiet, miss)}, true, "9/10"},
		"just under":             {Evals{Cases: hitsAnd(7, quiet, miss), Threshold: 0.5, Passed: 9, Total: 9}, false, "8/9"},
		"no negative passed":     {Evals{Cases: hitsAnd(19, noisy)}, false, "19/20"},
		"no positive":            {Evals{Cases: []EvalCase{quiet}}, false, "1/1"},
		"a negative never run":   {Evals{Cases: hitsAnd(1, EvalCase{})}, false, "1/2"},
		"counts without cases":   {Evals{Passed: 6, Total: 6}, false, "none"},
		"exempt":                 {Evals{Exempt: true}, true, "exempt"},
		"skipped, whatever else": {Evals{Skipped: "no judge", Exempt: true, Cases: hitsAnd(1, quiet)}, false, "skipped"},
	} {
		if meets, words := test.evals.MeetsBar(), test.evals.String(); meets != test.meets || words != test.words {
			t.Errorf("%s: got %t, %q", name, meets, words)
		}
	}
}

func TestTheLatestYankHoldsInAnyOrder(t *testing.T) {
	fromAFastClock := Yank{Reason: "first", Time: time.Now().AddDate(1, 0, 0)}
	undo := Yank{Undo: true}.After([]Yank{fromAFastClock})
	again := Yank{Reason: "second"}.After([]Yank{undo, fromAFastClock})
	for _, test := range []struct {
		yanks  []Yank
		reason string
	}{
		{nil, ""},
		{[]Yank{fromAFastClock}, "first"},
		{[]Yank{fromAFastClock, undo}, ""},
		{[]Yank{fromAFastClock, again, undo}, "second"},
		{[]Yank{undo, {Reason: "tie", Time: undo.Time}}, "tie"},
	} {
		for range 2 {
			if latest, yanked := Yanked(test.yanks); latest.Reason != test.reason || yanked != (test.reason != "") {
				t.Errorf("%+v: got %+v, %t", test.yanks, latest, yanked)
			}
			slices.Reverse(test.yanks)
		}
	}
}
