package cli

import (
	"slices"
	"testing"

	"github.com/skillpm/skillpm/signing"
)

func TestEvalsAreDescribedInFull(t *testing.T) {
	evals := signing.Evals{Judge: "claude", JudgeVersion: "2.1.0", Model: "sonnet", Threshold: 0.5, Cases: []signing.EvalCase{
		{Query: "회의록 정리해 줘", ShouldTrigger: true, Triggers: 3, Runs: 3, Origin: "model-labelled"},
		{Query: "book a room", Triggers: 2, Runs: 3},
	}}
	want := []string{
		"1/2 passed; the author's threshold is 50%; 1 case model-labelled",
		"judged by sonnet through the claude judge (version 2.1.0), not at Anthropic",
		"pass  3/3  should trigger  회의록 정리해 줘",
		"FAIL  2/3  should not      book a room",
	}
	if got := describeEvals(evals, true); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
