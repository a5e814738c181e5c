package eval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
)

// skill-creator's settings for the same loop.
const (
	DefaultIterations = 5
	DefaultHoldout    = 0.4
)

// TuneOptions steer [Runner.Tune].
type TuneOptions struct {
	Body       string  // the skill's instructions, which tell the proposer what it does
	Iterations int     // how many descriptions to test, the original included; 0 is DefaultIterations
	Holdout    float64 // the share of cases kept from the proposer; 0 keeps none
	// Tested, if set, hears of each description's scores.
	Tested func(Iteration)
}

// A Tuning is the outcome of [Runner.Tune]. Its JSON has skill-creator's keys.
type Tuning struct {
	ExitReason string `json:"exit_reason"`
	Original   string `json:"original_description"`
	Best       string `json:"best_description"`
	Final      string `json:"final_description"`
	// Improved is false if Best is Original.
	Improved bool `json:"improved"`
	// BestScore is on the held-out cases, if there are any.
	BestScore      string      `json:"best_score"`
	BestTrainScore string      `json:"best_train_score"`
	BestTestScore  *string     `json:"best_test_score"`
	IterationsRun  int         `json:"iterations_run"`
	Holdout        float64     `json:"holdout"`
	TrainSize      int         `json:"train_size"`
	TestSize       int         `json:"test_size"`
	History        []Iteration `json:"history"`
	// Report is how Best did on all the cases.
	Report Report `json:"-"`
}

// An Iteration is one description, tested.
type Iteration struct {
	Number       int      `json:"iteration"`
	Description  string   `json:"description"`
	TrainPassed  int      `json:"train_passed"`
	TrainFailed  int      `json:"train_failed"`
	TrainTotal   int      `json:"train_total"`
	TrainResults []Result `json:"train_results"`
	TestPassed   int      `json:"test_passed"`
	TestFailed   int      `json:"test_failed"`
	TestTotal    int      `json:"test_total"`
	TestResults  []Result `json:"test_results"`
}

// beats goes by the held-out cases first, but never trades more of the others for them.
func (i Iteration) beats(best Iteration) bool {
	test, train := i.TestPassed-best.TestPassed, i.TrainPassed-best.TrainPassed
	return test > 0 && test+train >= 0 || test == 0 && train > 0
}

// Tune tests the description, has the model propose another from the failures, and
// so on. The proposer never sees the held-out cases or their scores, so they show
// whether a description is better or has only learned the queries by heart.
func (r *Runner) Tune(ctx context.Context, suite Suite, options TuneOptions) (Tuning, error) {
	held, err := holdOut(suite, options.Holdout)
	if err != nil {
		return Tuning{}, err
	}
	t := Tuning{Original: suite.Skill.Description, Holdout: options.Holdout}
	var best Iteration
	for number, last := 1, cmp.Or(options.Iterations, DefaultIterations); t.ExitReason == ""; number++ {
		if number > 1 {
			if suite.Skill.Description, err = r.propose(ctx, suite.Skill, options.Body, t.History); err != nil {
				return Tuning{}, err
			}
		}
		report, err := r.Run(ctx, suite)
		if err != nil {
			return Tuning{}, err
		}
		iteration := newIteration(number, report, held)
		t.History = append(t.History, iteration)
		if options.Tested != nil {
			options.Tested(iteration)
		}
		if number == 1 || iteration.beats(best) {
			best, t.Report = iteration, report
		}
		switch {
		case iteration.TrainFailed == 0 && iteration.TestFailed == 0:
			t.ExitReason = fmt.Sprintf("all_passed (iteration %d)", number)
		case iteration.TrainFailed == 0:
			t.ExitReason = fmt.Sprintf("train_passed (iteration %d)", number) // no failure is left to learn from
		case number >= last:
			t.ExitReason = fmt.Sprintf("max_iterations (%d)", last)
		}
	}

	t.Best, t.Final, t.Improved = best.Description, suite.Skill.Description, best.Description != t.Original
	t.IterationsRun, t.TrainSize, t.TestSize = len(t.History), best.TrainTotal, best.TestTotal
	t.BestTrainScore = fmt.Sprintf("%d/%d", best.TrainPassed, best.TrainTotal)
	t.BestScore = t.BestTrainScore
	if t.TestSize > 0 {
		t.BestScore = fmt.Sprintf("%d/%d", best.TestPassed, best.TestTotal)
		t.BestTestScore = new(t.BestScore)
	}
	return t, nil
}

// holdOut picks that share of the positive and of the negative queries. It goes by
// their hashes, so the order of the file does not matter and each run picks the same.
func holdOut(suite Suite, fraction float64) (map[string]bool, error) {
	if err := CheckBalance(suite.Skill.Name, suite.Cases); err != nil || fraction == 0 {
		return nil, err
	}
	held := map[string]bool{}
	for _, label := range []bool{true, false} {
		cases := scorable(suite.Cases, label)
		if len(cases) < 2 {
			return nil, fault.New(`%s has one case with "should_trigger": %t, too few both to learn from and to test with`, suite.Skill.Name, label).
				Hint("add more; about ten of each kind work well")
		}
		slices.SortFunc(cases, func(a, b Case) int {
			x, y := sha256.Sum256([]byte(a.Query)), sha256.Sum256([]byte(b.Query))
			return bytes.Compare(x[:], y[:])
		})
		count := int(math.Round(fraction * float64(len(cases))))
		for _, c := range cases[:min(max(count, 1), len(cases)-1)] {
			held[c.Query] = true
		}
	}
	return held, nil
}

func newIteration(number int, report Report, held map[string]bool) Iteration {
	i := Iteration{Number: number, Description: report.Description, TestResults: []Result{}}
	for _, result := range report.Results {
		if held[result.Query] {
			i.TestResults = append(i.TestResults, result)
		} else {
			i.TrainResults = append(i.TrainResults, result)
		}
	}
	train, test := summarize(i.TrainResults), summarize(i.TestResults)
	i.TrainPassed, i.TrainFailed, i.TrainTotal = train.Passed, train.Failed, train.Total
	i.TestPassed, i.TestFailed, i.TestTotal = test.Passed, test.Failed, test.Total
	return i
}

// write asks the model for prose that accept can use. After an answer that it
// cannot, the model is told why and asked again.
func (r *Runner) write(ctx context.Context, prompt string, accept func(answer string) error) error {
	complaint := ""
	return r.retry(ctx, func(ctx context.Context) (judge.Usage, error) {
		answer, usage, err := r.Judge.Write(ctx, prompt+complaint)
		if err != nil {
			return usage, err
		}
		if err := accept(answer); err != nil {
			complaint = fmt.Sprintf("\nAn earlier answer could not be used: %v.\n", err)
			unusable := fault.New("the model's answer could not be used: %w", err).Hint("run the command again, or try another --model")
			return usage, &judge.Transient{Err: unusable, Timed: true}
		}
		return usage, nil
	})
}
