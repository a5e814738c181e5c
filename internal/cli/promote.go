package cli

import (
	"cmp"
	"path"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func promoteCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "promote",
		Args:    "SOURCE",
		Summary: "Verify a skill, copy it to your registry, and countersign it",
		Details: `A release is copied with its dependencies and their signatures, each of which
must be by a signer whom you trust. The copies then depend on one another, never
on the vendor. A skill from git is packed and signed as yours, with its commit.
--key or --keyless is the approver's; a policy asks for it under approvers.`,
		JSON: []any{pkgmgr.Promotion{}},
		Examples: `# Approve a vendor's release
skillpm promote ghcr.io/vendor/skills/notes@1.2.0 --to ghcr.io/acme/approved --key security.key

# Approve a skill from git
skillpm promote anthropics/skills --skill pdf --version 1.0.0 --to ghcr.io/acme/approved`,
		Flags: slices.Concat([]cli.Flag{
			toFlag(),
			&cli.StringFlag{Name: "version", Usage: "release a skill from git as `VERSION`"},
			skillFlag(),
			&cli.BoolFlag{Name: "all", Usage: "take every skill in a git repository"},
			policyFlag(),
		}, signingFlags()),
		Run: action(runPromote),
	}
}

func runPromote(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.PromoteOptions{To: s.Flags.String("to"), Version: s.Flags.String("version"), Selection: s.selection()}
	if options.Credential, err = s.credential(); err != nil {
		return err
	}
	promotion, err := manager.Promote(s.Context, s.Args[0], options)
	if err != nil {
		return err
	}
	s.warnOfSkipped(promotion.Skipped)
	return s.Emit(promotion, func() { s.printPromotion(promotion) })
}

func (s *session) printPromotion(promotion *pkgmgr.Promotion) {
	table, fresh := s.Out.Table(), 0
	for _, one := range promotion.Skills {
		if one.Unchanged {
			table.Row(term.Dim.Text("= "+one.Name), one.Version, term.Dim.Text("already approved"))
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
		s.Out.Printf("Nothing new to promote\n")
		return
	}
	last := promotion.Skills[len(promotion.Skills)-1]
	s.Out.Printf("Promoted %s to %s, approved by %s\n", count(fresh, "skill"), path.Dir(last.Repository), last.Approver)
}
