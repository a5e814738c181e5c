package cli

import (
	"cmp"
	"path"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func promoteCommand() *command {
	return &command{
		name:    "promote",
		args:    "SOURCE",
		summary: "Verify a skill, copy it to your registry, and countersign it",
		details: `A release is copied with its dependencies and their signatures, each of which
must be by a signer whom you trust. The copies then depend on one another, never
on the vendor. A skill from git is packed and signed as yours, with its commit.
--key or --keyless is the approver's; a policy asks for it under approvers.`,
		json: "{skills: [{name, version, from, source, manifest, content, verified_as, commit, capabilities, approver, unchanged}], skipped}",
		examples: []example{
			{"skillpm promote ghcr.io/vendor/skills/notes@1.2.0 --to ghcr.io/acme/approved --key security.key", "Approve a vendor's release"},
			{"skillpm promote anthropics/skills --skill pdf --version 1.0.0 --to ghcr.io/acme/approved", "Approve a skill from git"},
		},
		flags: slices.Concat([]cli.Flag{
			toFlag(),
			&cli.StringFlag{Name: "version", Usage: "release a skill from git as `VERSION`"},
			skillFlag(),
			&cli.BoolFlag{Name: "all", Usage: "take every skill in a git repository"},
			policyFlag(),
		}, signingFlags()),
		run: runPromote,
	}
}

func runPromote(s *session) error {
	if err := s.require("to"); err != nil {
		return err
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.PromoteOptions{To: s.flags.String("to"), Version: s.flags.String("version"), Selection: s.selection()}
	if options.Credential, err = s.credential(); err != nil {
		return err
	}
	promotion, err := manager.Promote(s.ctx, s.args[0], options)
	if err != nil {
		return err
	}
	s.warnOfSkipped(promotion.Skipped)
	return s.emit(promotion, func() { s.printPromotion(promotion) })
}

func (s *session) printPromotion(promotion *pkgmgr.Promotion) {
	table, fresh := s.out.Table(), 0
	for _, one := range promotion.Skills {
		if one.Unchanged {
			table.Row(term.Dim.Text("= "+one.Name), one.Version, term.Dim.Text("approved already"))
			continue
		}
		fresh++
		cells := standing(pkgmgr.Skill{VerifiedAs: one.VerifiedAs, Capabilities: one.Capabilities})
		if one.VerifiedAs == "" {
			cells[0] = "packed from " + cmp.Or(one.Commit, one.From)
		}
		table.Row(append([]any{term.Green.Text("+ " + one.Name), one.Version}, cells...)...)
	}
	table.Print()
	if fresh == 0 {
		s.out.Printf("Nothing new to promote\n")
		return
	}
	last := promotion.Skills[len(promotion.Skills)-1]
	s.out.Printf("Promoted %s to %s, approved by %s\n", count(fresh, "skill"), path.Dir(last.Repository), last.Approver)
}
