package eval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill/listing"
)

// DefaultThreshold is the share of cases that must pass for a skill to be published.
const DefaultThreshold = 0.9

// A Report is how one skill did. Its JSON is skill-creator's, with more keys.
type Report struct {
	Skill       string   `json:"skill_name"`
	Description string   `json:"description"`
	Results     []Result `json:"results"`
	// NotScored are the cases whose query is a slash command.
	NotScored []Case         `json:"not_scored"`
	Summary   Summary        `json:"summary"`
	Judge     judge.Identity `json:"judge"`
}

// A Result is how one case did.
type Result struct {
	Case
	TriggerRate float64 `json:"trigger_rate"`
	Triggers    int     `json:"triggers"`
	Runs        int     `json:"runs"`
	Pass        bool    `json:"pass"`
	// TakenBy are the skills that were loaded in the runs where this one was not.
	TakenBy []string `json:"taken_by,omitempty"`
	// MissingWords is a hint for a query that should have triggered and did not.
	MissingWords []string `json:"missing_words,omitempty"`

	model string
}

// A Summary counts cases, each by its majority.
type Summary struct {
	Total     int   `json:"total"`
	Passed    int   `json:"passed"`
	Failed    int   `json:"failed"`
	Precision Ratio `json:"precision"` // of the cases that triggered, those that should have
	Recall    Ratio `json:"recall"`    // of the cases that should trigger, those that did
	Accuracy  Ratio `json:"accuracy"`
}

// Meets reports whether at least that share of the cases passed.
func (s Summary) Meets(threshold float64) bool { return s.Passed >= share(threshold, s.Total) }

// A Ratio is Part out of Whole. In JSON it is a number, or null if Whole is 0.
type Ratio struct{ Part, Whole int }

func (r *Ratio) count(hit bool) {
	r.Whole++
	if hit {
		r.Part++
	}
}

// String rounds down, so that a miss never reads as 100%.
func (r Ratio) String() string {
	if r.Whole == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%d%%", 100*r.Part/r.Whole)
}

// MarshalJSON implements [json.Marshaler].
func (r Ratio) MarshalJSON() ([]byte, error) {
	if r.Whole == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r.Part) / float64(r.Whole))
}

func newReport(suite Suite, identity judge.Identity) Report {
	report := Report{Skill: suite.Skill.Name, Description: suite.Skill.Description, Results: []Result{}, NotScored: []Case{}, Judge: identity}
	for _, c := range suite.Cases {
		if c.IsCommand() {
			report.NotScored = append(report.NotScored, c)
		} else {
			report.Results = append(report.Results, Result{Case: c})
		}
	}
	return report
}

func (r *Result) count(skill string, verdict judge.Verdict) {
	r.Runs++
	r.model = verdict.Model
	if slices.Contains(verdict.Loaded, skill) {
		r.Triggers++
	} else {
		r.TakenBy = append(r.TakenBy, verdict.Loaded...)
	}
}

func (r *Result) decide(skill listing.Entry, triggered bool) {
	r.TriggerRate = float64(r.Triggers) / float64(r.Runs)
	r.Pass = triggered == r.ShouldTrigger
	r.TakenBy = slices.Compact(slices.Sorted(slices.Values(r.TakenBy)))
	if r.ShouldTrigger && !triggered {
		r.MissingWords = MissingWords(r.Query, skill.Line())
	}
}

func (r *Report) summarize() {
	r.Summary = summarize(r.Results)
	if len(r.Results) > 0 {
		r.Judge.Model = r.Results[0].model // the model itself, where an alias was asked for
	}
}

func summarize(results []Result) Summary {
	var s Summary
	for _, result := range results {
		s.Accuracy.count(result.Pass)
		if result.ShouldTrigger {
			s.Recall.count(result.Pass)
		}
		if triggered := result.Pass == result.ShouldTrigger; triggered {
			s.Precision.count(result.ShouldTrigger)
		}
	}
	s.Total, s.Passed, s.Failed = len(results), s.Accuracy.Part, len(results)-s.Accuracy.Part
	return s
}

// Gate refuses a report unless that share of its cases passed, with a positive and
// a negative among them. Without both, a description that always triggers, or
// never does, could pass.
func (r Report) Gate(threshold float64) error {
	s := r.Summary
	const hint = "`skillpm tune` looks for a better description"
	if err := CheckBalance(r.Skill, r.cases()); err != nil {
		return err
	}
	switch {
	case !s.Meets(threshold):
		return fault.Refuse("%s passed %d of %d trigger cases, and needs %d (%.4g%%)", r.Skill, s.Passed, s.Total, share(threshold, s.Total), 100*threshold).Hint(hint)
	case s.Recall.Part == 0:
		return fault.Refuse("%s triggered for none of the queries that it should", r.Skill).Hint(hint)
	case s.Passed == s.Recall.Part:
		return fault.Refuse("%s triggered for all of the queries that it should not", r.Skill).Hint(hint)
	}
	return nil
}

func (r Report) cases() []Case {
	cases := make([]Case, len(r.Results))
	for i, result := range r.Results {
		cases[i] = result.Case
	}
	return cases
}

// CheckBalance refuses cases that could not pass [Report.Gate] whatever the model did.
func CheckBalance(skill string, cases []Case) error {
	for _, label := range []bool{true, false} {
		if len(scorable(cases, label)) == 0 {
			return fault.Refuse(`%s has no case with "should_trigger": %t`, skill, label).
				Hint("add one whose query does not start with /")
		}
	}
	return nil
}

// scorable returns the cases with that label which reach the model.
func scorable(cases []Case, label bool) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.ShouldTrigger != label || c.IsCommand() })
}

// Expectation words the case's label.
func (c Case) Expectation() string {
	if c.ShouldTrigger {
		return "should trigger"
	}
	return "should not"
}

// Hints say what may be behind a query's failure to trigger.
func (r Result) Hints() []string {
	var hints []string
	if !r.Pass && r.ShouldTrigger && len(r.TakenBy) > 0 {
		hints = append(hints, "taken by "+strings.Join(r.TakenBy, ", "))
	}
	if len(r.MissingWords) > 0 {
		hints = append(hints, "the description lacks: "+strings.Join(r.MissingWords, ", "))
	}
	return hints
}
