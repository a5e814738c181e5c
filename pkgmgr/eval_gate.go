package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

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
			// The queries are published with the signature, so they are searched as the files are.
			data, err := os.ReadFile(file)
			return cmp.Or(err, eval.CheckBalance(packed.Name, cases), secrets.Check(new(skill.Tree).With(filepath.Base(file), data)))
		})
		switch {
		case errors.Is(err, ErrNoCases) || errors.Is(err, ErrNoJudge):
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
