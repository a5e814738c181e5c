package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func verifyCommand() *command {
	return &command{
		name:    "verify",
		args:    "[SOURCE]",
		summary: "Check the integrity, signatures and policy of a source or a scope",
		details: `With a SOURCE, it reports who signed the skill, from which commit, how its evals
went and what it can do. It exits 0 only if you trust the signer, the version is
not yanked, and every policy allows it. The signature of a .skill file is read
from FILE.sigstore.json. Dependencies are listed, not verified.

With none, it checks every installed skill against the lock. Unsigned and
hand-made skills pass unless a policy objects.`,
		json: inspectionJSON + "; for a scope, {scope, skills, policies, ok}",
		examples: []example{
			{"skillpm verify ghcr.io/acme/skills/notes@1.2.0 --key acme.pub", "Vet a release before rolling it out"},
			{"skillpm verify notes-1.2.0.skill --key acme.pub", "Check an archive against the signature beside it"},
			{"skillpm verify --offline", "Check this project in CI, from the cache"},
		},
		flags: withScope(append(verifyingFlags(), skillFlag(), policyFlag(), offlineFlag())...),
		run:   runVerify,
	}
}

func runVerify(s *session) error {
	if len(s.args) == 0 {
		if s.flags.IsSet("skill") {
			return s.command.misused("--skill chooses from a SOURCE")
		}
		return s.verifyScope()
	}
	if slices.ContainsFunc([]string{"scope", "global", "dir"}, s.flags.IsSet) {
		return s.command.misused("`skillpm verify` checks a SOURCE or a scope, not both")
	}
	trusted, err := s.trustedSigners()
	if err != nil {
		return err
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.InspectOptions{Selection: pkgmgr.Selection{Skills: s.flags.StringSlice("skill")}, Trusted: trusted}
	inspection, err := manager.Inspect(s.ctx, s.args[0], options)
	if err != nil {
		return err
	}
	err = s.emit(inspection, func() {
		s.printInspection(inspection)
		if inspection.Verified {
			s.out.Printf("%s %s\n", term.Green.Text("Verified"), strings.TrimSpace(inspection.Name+" "+inspection.Version))
		}
	})
	return cmp.Or(err, inspection.Err())
}
