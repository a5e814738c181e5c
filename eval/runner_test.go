package eval_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill/listing"
)

// scripted is a judge whose answers a test decides. It gives them one at a time.
type scripted struct {
	mu    sync.Mutex
	ask   func(ctx context.Context, description, query string) (bool, error)
	write func(prompt string) string
}

func (*scripted) Identity() judge.Identity { return judge.Identity{Name: "scripted", Model: "none"} }

func (s *scripted) Ask(ctx context.Context, stage judge.Stage, wanted, query string) (verdict judge.Verdict, usage judge.Usage, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	loaded, err := s.ask(ctx, stage.Skills[0].Description, query)
	if loaded {
		verdict.Loaded = []string{wanted}
	}
	return verdict, judge.Usage{Calls: 1}, err
}

func (s *scripted) Write(_ context.Context, prompt string) (string, judge.Usage, error) {
	return s.write(prompt), judge.Usage{Calls: 1}, nil
}

// suiteOf returns cases named yes0, yes1… and no0, no1….
func suiteOf(positives, negatives int) eval.Suite {
	suite := eval.Suite{Skill: listing.Entry{Name: "notes", Description: "Original."}}
	for i := range positives {
		suite.Cases = append(suite.Cases, eval.Case{Query: fmt.Sprint("yes", i), ShouldTrigger: true})
	}
	for i := range negatives {
		suite.Cases = append(suite.Cases, eval.Case{Query: fmt.Sprint("no", i)})
	}
	return suite
}

func ExampleRunner_Run() {
	// A real program gets its judge from judge.NewClaude or judge.NewAPI.
	runner := eval.Runner{Judge: &scripted{ask: func(_ context.Context, _, query string) (bool, error) {
		return strings.Contains(query, "minutes"), nil
	}}}
	report, _ := runner.Run(context.Background(), eval.Suite{
		Skill: listing.Entry{Name: "notes", Description: "Writes minutes."},
		Cases: []eval.Case{{Query: "Write the minutes", ShouldTrigger: true}, {Query: "Wait five minutes"}},
	})
	fmt.Println(runner.Cost().Queries, report.Summary.Precision, report.Gate(eval.DefaultThreshold))
	// Output: 4 50% notes passed 1 of 2 trigger cases, and needs 2 (90%)
}

func TestStoppingEarlyNeverChangesTheOutcome(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		answers := rapid.SliceOfN(rapid.Bool(), 1, 10).Draw(rt, "answers")
		tenths := rapid.IntRange(1, 10).Draw(rt, "tenths")
		triggers := func(answers []bool) int {
			return len(slices.DeleteFunc(slices.Clone(answers), func(loaded bool) bool { return !loaded }))
		}
		enough := func(triggers int) bool { return 10*triggers >= tenths*len(answers) }
		needed := 0 // the shortest run of answers that settles it
		for enough(triggers(answers[:needed])) != enough(triggers(answers[:needed])+len(answers)-needed) {
			needed++
		}

		asked := 0
		runner := eval.Runner{Runs: len(answers), TriggerRate: float64(tenths) / 10, Judge: &scripted{ask: func(context.Context, string, string) (bool, error) {
			asked++
			return answers[asked-1], nil
		}}}
		report, err := runner.Run(t.Context(), suiteOf(1, 0))
		if err != nil || report.Results[0].Pass != enough(triggers(answers)) || asked != needed {
			rt.Fatalf("got %+v, %v after %d queries; %d were needed", report.Results, err, asked, needed)
		}
	})
}

func TestATimeoutIsRetriedAndThenAnError(t *testing.T) {
	runner := eval.Runner{Runs: 1, Timeout: time.Millisecond, Judge: &scripted{ask: func(ctx context.Context, _, _ string) (bool, error) {
		<-ctx.Done()
		return false, ctx.Err()
	}}}
	_, err := runner.Run(t.Context(), suiteOf(0, 1))
	if err == nil || fault.KindOf(err) != fault.Failed || !strings.Contains(fault.HintOf(err), "--timeout") || runner.Cost().Queries != 3 {
		t.Errorf("got %v after %d queries", err, runner.Cost().Queries)
	}
}

func TestCancellingIsNotRetried(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runner := eval.Runner{Workers: 1, Judge: &scripted{ask: func(context.Context, string, string) (bool, error) {
		cancel()
		return false, context.Canceled
	}}}
	if _, err := runner.Run(ctx, suiteOf(5, 5)); !errors.Is(err, context.Canceled) || runner.Cost().Queries != 1 {
		t.Errorf("got %v after %d queries", err, runner.Cost().Queries)
	}
}

func TestGate(t *testing.T) {
	for _, test := range []struct {
		positives, negatives int
		wrong                []string
		refusal              string
	}{
		{5, 5, []string{"yes0"}, ""},
		{5, 4, []string{"yes0"}, "passed 8 of 9"},
		{9, 1, []string{"no0"}, "for all of the queries"},
		{1, 9, []string{"yes0"}, "for none of the queries"},
		{10, 0, nil, `no case with "should_trigger": false`},
		{0, 0, nil, "no case"},
	} {
		runner := eval.Runner{Judge: &scripted{ask: func(_ context.Context, _, query string) (bool, error) {
			return strings.HasPrefix(query, "yes") != slices.Contains(test.wrong, query), nil
		}}}
		report, _ := runner.Run(t.Context(), suiteOf(test.positives, test.negatives))
		err := report.Gate(eval.DefaultThreshold)
		if (err == nil) != (test.refusal == "") || err != nil && (fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestTuningHidesHeldOutCasesAndGoesByThem(t *testing.T) {
	// This proposer learns the failures by heart, which helps on no other query.
	var prompts []string
	runner := eval.Runner{Judge: &scripted{
		ask: func(_ context.Context, description, query string) (bool, error) {
			return strings.Contains(description, query) || description != "Original." && strings.HasPrefix(query, "no") && query > "no0", nil
		},
		write: func(prompt string) string {
			prompts = append(prompts, prompt)
			failures := slices.DeleteFunc(strings.Fields(prompt), func(word string) bool { return !strings.HasPrefix(word, `"yes`) })
			return "<description>" + strings.Join(failures, " ") + "</description>"
		},
	}}
	tuning, err := runner.Tune(t.Context(), suiteOf(10, 10), eval.TuneOptions{Holdout: eval.DefaultHoldout})
	if err != nil || tuning.TrainSize != 12 || tuning.TestSize != 8 || tuning.IterationsRun != 5 || len(prompts) != 4 {
		t.Fatalf("got %+v, %v after %d proposals", tuning, err, len(prompts))
	}
	if tuning.History[1].TrainPassed < tuning.History[0].TrainPassed || tuning.Improved || tuning.Best != "Original." || tuning.BestScore != "4/8" {
		t.Errorf("chose %q at %s", tuning.Best, tuning.BestScore)
	}
	for _, result := range tuning.History[0].TestResults {
		if strings.Contains(strings.Join(prompts, ""), result.Query) {
			t.Errorf("the proposer saw %q", result.Query)
		}
	}
}

func TestMissingWords(t *testing.T) {
	for _, test := range [][3]string{
		{"Please summarize the meetings and draft an agenda", "Summarizes a meeting.", "draft agenda"},
		{"이번 녹취록을 회의록으로 정리해줘", "회의록을 정리합니다.", "녹취록"},
		{"PDF를 표로 번역해주세요", "Reads pdf files. 표로 만듭니다.", "번역"},
		{"会議のスケジュールを", "会議を要約する", "スケジュール"},
	} {
		if got := strings.Join(eval.MissingWords(test[0], test[1]), " "); got != test[2] {
			t.Errorf("%q lacks %q, want %q", test[0], got, test[2])
		}
	}
}
