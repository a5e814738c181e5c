package cli

import (
	"cmp"
	"strings"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func verifyCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "verify",
		Args:    "[SOURCE]",
		Summary: "Check the integrity, signatures and policy of a source or a scope",
		Details: `With a SOURCE, it reports who signed the skill, from which commit, how its evals
went and what it can do. It exits 0 only if you trust the signer, the version is
not yanked, and every policy allows it. The same must hold for each dependency.
The signature of a .skill file is read from FILE.sigstore.json.

With none, it checks every installed skill against the lock. Unsigned and
hand-made skills pass unless a policy objects.`,
		JSON: []any{pkgmgr.Inspection{}, pkgmgr.ScopeReport{}},
		Examples: `# Vet a release before rolling it out
skillpm verify ghcr.io/acme/skills/notes@1.2.0 --key acme.pub

# Check an archive against the signature beside it
skillpm verify notes-1.2.0.skill --key acme.pub

# Check this project in CI, from the cache
skillpm verify --offline`,
		Flags: withScope(append(signerFlags(), trustedRootFlag(), skillFlag(), policyFlag(), offlineFlag())...),
		Run:   action(runVerify),
	}
}

func runVerify(s *session) error {
	if len(s.Args) == 0 {
		if s.Flags.IsSet("skill") {
			return s.Misused("--skill needs a SOURCE")
		}
		return s.verifyScope()
	}
	if s.namesScope() {
		return exclusive("a SOURCE", "a scope")
	}
	manager, trusted, err := s.verifier()
	if err != nil {
		return err
	}
	options := pkgmgr.InspectOptions{Selection: pkgmgr.Selection{Skills: s.Flags.StringSlice("skill")}, Trusted: trusted}
	inspection, err := manager.Inspect(s.Context, s.Args[0], options)
	if err != nil {
		return err
	}
	err = s.Emit(inspection, func() {
		s.printInspection(inspection)
		if inspection.Verified {
			s.Out.Printf("%s %s\n", term.Green.Text("Verified"), strings.TrimSpace(inspection.Name+" "+inspection.Version))
		}
	})
	return cmp.Or(err, inspection.Err())
}
