package signing

import "fmt"

// Evals is the publisher's claim about when a skill triggers. It says nothing
// of safety. It holds Cases, or Exempt, or Skipped.
type Evals struct {
	// Skipped is the reason that the publisher gave for running none.
	Skipped string `json:"skipped,omitempty"`
	// Exempt marks a skill that the model may not invoke, so never triggers.
	Exempt bool `json:"exempt,omitempty"`

	Judge        string  `json:"judge,omitempty"`
	JudgeVersion string  `json:"judge_version,omitempty"`
	Model        string  `json:"model,omitempty"`
	Anthropic    bool    `json:"anthropic_endpoint,omitempty"` // the model was reached at Anthropic's own endpoint
	Threshold    float64 `json:"threshold,omitempty"`          // the author's own bar
	// Passed and Total are for other tools' convenience. Signing fills them
	// in, and verifying counts again.
	Passed int        `json:"passed,omitempty"`
	Total  int        `json:"total,omitempty"`
	Cases  []EvalCase `json:"cases,omitempty"`
}

// EvalCase is one query, and how often it triggered the skill.
type EvalCase struct {
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
	Triggers      int    `json:"triggers"`
	Runs          int    `json:"runs"`
	// Origin is "model-labelled" for a case that a model drafted.
	Origin string `json:"origin,omitempty"`
}

// Passed reports whether the majority of runs did what they should. As in
// skill-creator, exactly half counts as triggering.
func (c EvalCase) Passed() bool {
	if c.Runs <= 0 || c.Triggers < 0 || c.Triggers > c.Runs {
		return false
	}
	return (c.Triggers >= c.Runs-c.Triggers) == c.ShouldTrigger
}

// counted returns e with Passed and Total taken from its cases.
func (e Evals) counted() Evals {
	e.Passed, e.Total = 0, len(e.Cases)
	for _, c := range e.Cases {
		if c.Passed() {
			e.Passed++
		}
	}
	return e
}

// MeetsBar reports whether e satisfies a policy's "evals: passed": the skill
// is exempt, or 90% of its cases passed, a positive and a negative among them.
// The author's threshold and counts play no part.
func (e Evals) MeetsBar() bool {
	if e.Skipped != "" {
		return false
	}
	var positives, negatives int
	for _, c := range e.Cases {
		switch {
		case !c.Passed():
		case c.ShouldTrigger:
			positives++
		default:
			negatives++
		}
	}
	return e.Exempt || positives > 0 && negatives > 0 && 10*(positives+negatives) >= 9*len(e.Cases)
}

// String sums e up: "6/6", "exempt", "skipped" or "none".
func (e Evals) String() string {
	switch {
	case e.Skipped != "":
		return "skipped"
	case e.Exempt:
		return "exempt"
	case len(e.Cases) == 0:
		return "none"
	}
	e = e.counted()
	return fmt.Sprintf("%d/%d", e.Passed, e.Total)
}
