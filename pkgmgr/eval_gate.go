package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/secrets"
)

// RunEvals returns the gate that runs each skill's cases against the description
// in its packed snapshot. evaluated, if set, hears of each result, passing or not.
func (m *Manager) RunEvals(options EvalOptions, evaluated func(Evaluation) error) EvalGate {
	// What is signed must be about the packed description, and be scored as a verifier will score it.
	options.Description, options.TriggerRate = "", eval.DefaultTriggerRate
	owner := "" // of options.CasesFile
	return func(ctx context.Context, dir string, packed *skill.Package) (signing.Evals, error) {
		e, err := m.evaluate(ctx, subject{packed, dir}, options, func(file string, cases []eval.Case) error {
			if owner = cmp.Or(owner, packed.Name); options.CasesFile != "" && owner != packed.Name {
				return fault.Usage("--eval-set holds one skill's cases, and %s has taken them", owner).Hint("publish one skill at a time, or leave it out")
			}
			return cmp.Or(eval.CheckBalance(packed.Name, cases), checkQueries(file, cases))
		})
		switch {
		case errors.Is(err, eval.ErrNoCases) || errors.Is(err, errNoJudge):
			return signing.Evals{}, fault.Refuse("%w", err).Hint("%s; --skip-evals REASON publishes without them", fault.HintOf(err))
		case err != nil:
			return signing.Evals{}, err
		case e.Exempt:
			return signing.Evals{Exempt: true}, nil
		case evaluated != nil:
			err = evaluated(e)
		}
		evals := signing.Evals{
			Judge: e.Judge.Name, JudgeVersion: e.Judge.Version, Model: e.Judge.Model, Anthropic: e.Judge.Anthropic,
			Threshold: e.Threshold, Passed: e.Summary.Passed, Total: e.Summary.Total,
		}
		for _, r := range e.Results {
			evals.Cases = append(evals.Cases, signing.EvalCase{
				Query: r.Query, ShouldTrigger: r.ShouldTrigger, Origin: r.Origin, Triggers: r.Triggers, Runs: r.Runs,
			})
		}
		return evals, cmp.Or(e.Err(), err)
	}
}

// checkQueries refuses a secret in the queries, which are published with the
// signature. It searches them rather than their file, where JSON's escapes could hide one.
func checkQueries(file string, cases []eval.Case) error {
	for i, c := range cases {
		found, err := secrets.Scan("query", strings.NewReader(c.Query))
		if err != nil {
			return err
		}
		if len(found) > 0 {
			return fault.Refuse("there seems to be a secret in case %d of %s (%s)", i+1, filepath.Base(file), found[0].Rule).
				Hint("the queries are published with the release; write a stand-in such as YOUR_API_KEY")
		}
	}
	return nil
}
