// Package eval proves that a skill's description makes a model load it when it
// should, and only then.
//
// A [Case] is a query with the right answer. A [Runner] puts each to a judge
// several times, lets the majority decide, and returns a [Report]. It asks no
// more often than the majority needs, and keeps each verdict under everything
// that could change it, so an unchanged description is never paid for twice. A
// query that the judge could not answer ends the run; it never counts as a miss.
//
// [Runner.Tune] looks for a better description, and [Runner.Suggest] drafts cases.
package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/eval/judge"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/skill/listing"
)

// What the zero fields of a Runner stand for.
const (
	DefaultRuns        = 3
	DefaultTriggerRate = 0.5
	DefaultWorkers     = 8
	DefaultTimeout     = 2 * time.Minute
)

const (
	maxTries    = 3
	maxWait     = time.Minute
	verdictKind = "verdicts"
)

// A Store keeps verdicts between runs.
type Store interface {
	Read(kind, key string) ([]byte, error)
	Write(kind, key string, data []byte) error
}

// A Runner runs cases. Only Judge is required. It does one thing at a time.
type Runner struct {
	Judge judge.Judge
	Store Store
	// Fresh asks again even if a verdict is kept, and keeps the new one.
	Fresh bool

	Runs        int           // how often a query is asked, at most
	TriggerRate float64       // the share of Runs that makes a trigger
	Workers     int           // how many queries run at once
	Timeout     time.Duration // for one try of one query

	// Progress, if set, hears of each settled case, from any goroutine.
	Progress func(done, total int)

	mu   sync.Mutex
	cost Cost
}

// Cost is what a Runner has spent.
type Cost struct {
	Queries int `json:"queries"` // started, retries included
	Kept    int `json:"kept_verdicts"`
	judge.Usage
}

// Add adds other to c.
func (c *Cost) Add(other Cost) {
	c.Queries += other.Queries
	c.Kept += other.Kept
	c.Usage.Add(other.Usage)
}

// Cost returns what all the Runner's work has cost so far.
func (r *Runner) Cost() Cost {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cost
}

// A Suite is one skill's cases.
type Suite struct {
	Skill listing.Entry
	Cases []Case
}

// Run tests a skill by itself.
func (r *Runner) Run(ctx context.Context, suite Suite) (Report, error) {
	reports, err := r.RunTogether(ctx, judge.Stage{Skills: []listing.Entry{suite.Skill}}, []Suite{suite})
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// RunTogether tests skills that share a stage, and returns a report for each suite.
func (r *Runner) RunTogether(ctx context.Context, stage judge.Stage, suites []Suite) ([]Report, error) {
	identity := r.Judge.Identity()
	conditions, err := json.Marshal(struct {
		Judge    judge.Identity
		Settings []string
		Stage    judge.Stage
	}{identity, identity.Settings, stage})
	if err != nil {
		return nil, err
	}
	t := &trial{Runner: r, stage: stage, conditions: sha256.Sum256(conditions), slots: make(chan struct{}, cmp.Or(r.Workers, DefaultWorkers))}

	reports := make([]Report, len(suites))
	for i, suite := range suites {
		reports[i] = newReport(suite, identity)
		t.total += len(reports[i].Results)
	}
	ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	var group errgroup.Group
	group.SetLimit(cap(t.slots))
	for i, suite := range suites {
		for j := range reports[i].Results {
			group.Go(func() error { return t.settle(ctx, suite.Skill, &reports[i].Results[j]) })
		}
	}
	if group.Wait() != nil {
		return nil, context.Cause(ctx)
	}
	for i := range reports {
		reports[i].summarize()
	}
	return reports, nil
}

// A trial is one call of RunTogether.
type trial struct {
	*Runner
	stage      judge.Stage
	conditions [sha256.Size]byte
	slots      chan struct{}
	abort      context.CancelCauseFunc

	done, total int
}

// settle asks a query until more runs could not change the outcome. Each round
// starts together the fewest runs that could settle it.
func (t *trial) settle(ctx context.Context, skill listing.Entry, result *Result) error {
	runs := cmp.Or(t.Runs, DefaultRuns)
	toTrigger := max(1, share(cmp.Or(t.TriggerRate, DefaultTriggerRate), runs))
	toMiss := runs - toTrigger + 1
	for {
		round := min(toTrigger-result.Triggers, toMiss-(result.Runs-result.Triggers))
		if round <= 0 {
			break
		}
		verdicts := make([]judge.Verdict, round)
		var group errgroup.Group
		for i := range verdicts {
			group.Go(func() (err error) {
				verdicts[i], err = t.verdict(ctx, skill.Name, result.Query, result.Runs+i)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, verdict := range verdicts {
			result.count(skill.Name, verdict)
		}
	}
	result.decide(skill, result.Triggers >= toTrigger)

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.done++; t.Progress != nil {
		t.Progress(t.done, t.total)
	}
	return nil
}

// share returns the least whole number that is at least that fraction of total.
// The margin is for fractions, such as 0.7, that a float holds as slightly more.
func share(fraction float64, total int) int {
	return int(math.Ceil(fraction*float64(total) - 1e-9))
}

// verdict returns the verdict of one run of a query, kept or new.
func (t *trial) verdict(ctx context.Context, wanted, query string, run int) (verdict judge.Verdict, err error) {
	key := fmt.Sprintf("%x %q %q %d", t.conditions, wanted, query, run)
	if t.Store != nil && !t.Fresh {
		if data, err := t.Store.Read(verdictKind, key); err == nil && json.Unmarshal(data, &verdict) == nil && verdict.Model != "" {
			t.spend(Cost{Kept: 1})
			return verdict, nil
		}
	}

	// The slot is held while waiting to retry, so a busy server gets less work.
	t.slots <- struct{}{}
	defer func() { <-t.slots }()
	err = t.retry(ctx, func(ctx context.Context) (usage judge.Usage, err error) {
		verdict, usage, err = t.Judge.Ask(ctx, t.stage, wanted, query)
		return usage, err
	})
	if err != nil {
		// Before the slot is free, so that no other query starts.
		t.abort(fmt.Errorf("the query %q got no verdict: %w", shorten(query, 60), err))
		return verdict, err
	}
	verdict.Model = cmp.Or(verdict.Model, t.Judge.Identity().Model)
	if data, err := json.Marshal(verdict); err == nil && t.Store != nil {
		_ = t.Store.Write(verdictKind, key, data) // without a cache, the run is only dearer
	}
	return verdict, nil
}

// retry calls ask until it succeeds, fails for good, or has had its tries.
func (r *Runner) retry(ctx context.Context, ask func(context.Context) (judge.Usage, error)) error {
	timeout := cmp.Or(r.Timeout, DefaultTimeout)
	for try := 1; ctx.Err() == nil; try++ {
		limited, cancel := context.WithTimeout(ctx, timeout)
		usage, err := ask(limited)
		if err != nil && limited.Err() != nil {
			err = &judge.Transient{Err: fault.New("no answer in %s", timeout).Hint("allow more seconds with --timeout"), Timed: true}
		}
		cancel()
		r.spend(Cost{Queries: 1, Usage: usage})

		transient, ok := errors.AsType[*judge.Transient](err)
		switch {
		case !ok:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case try == maxTries || transient.After > maxWait:
			hint := cmp.Or(fault.HintOf(err), "run the command again later; the verdicts so far are kept")
			return fault.New("%w (try %d of %d)", err, try, maxTries).Hint("%s", hint)
		}
		wait := transient.After
		if !transient.Timed {
			wait = time.Duration(try)*time.Second + rand.N(time.Second)
		}
		if err := web.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *Runner) spend(cost Cost) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cost.Add(cost)
}

func shorten(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}
