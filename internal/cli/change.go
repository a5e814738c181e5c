package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/skill"
)

// This file is what the commands that change a scope share.

func changeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "force", Usage: "move your changes to a backup, rather than stop at them"},
		&cli.BoolFlag{Name: "dry-run", Usage: "say what would change, and change nothing"},
		offlineFlag(), policyFlag(), yesFlag(),
	}
}

// fetchingFlags are for the changes that can bring in something new.
func fetchingFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringSliceFlag{Name: "allow", Usage: "agree to a `CAPABILITY`: hooks, plugin, hidden-text, shell, tools or scripts"},
		&cli.BoolFlag{Name: "accept-signer", Usage: "agree to a signer other than the locked one"},
	}, changeFlags()...)
}

// change plans a change, applies it unless --dry-run, and reports it.
func (s *session) change(operation func(*pkgmgr.Manager, pkgmgr.Options) (*pkgmgr.Plan, error)) error {
	return s.changeAndReport(operation, s.printPlan)
}

func (s *session) changeAndReport(operation func(*pkgmgr.Manager, pkgmgr.Options) (*pkgmgr.Plan, error), report func(*pkgmgr.Plan)) error {
	manager, choice, err := s.inScope()
	if err != nil {
		return err
	}
	options := pkgmgr.Options{
		Scope: choice, DryRun: s.Flags.Bool("dry-run"), Locked: s.Flags.Bool("locked"), Force: s.Flags.Bool("force"),
		AcceptSigner: s.Flags.Bool("accept-signer"), Ask: s.askConsent,
	}
	for _, name := range s.Flags.StringSlice("allow") {
		capability, err := skill.ParseCapability(name)
		if err != nil {
			return fault.Usage("--allow: %w", err)
		}
		options.Allow = append(options.Allow, capability)
	}
	plan, err := operation(manager, options)
	if err != nil {
		return err
	}
	if !options.DryRun {
		err = plan.Apply()
	}
	s.warnOf(plan)
	// Closing first keeps a slow reader of the output from holding the scope.
	if err := errors.Join(err, plan.Close()); err != nil {
		return err
	}
	return errors.Join(s.Emit(plan, func() { report(plan) }), plan.Unfinished())
}

func (s *session) warnOf(plan *pkgmgr.Plan) {
	for _, warning := range plan.Warnings {
		s.Warn("%s", warning)
	}
	s.warnOfSkipped(plan.Skipped)
	for _, backup := range plan.Backups {
		s.Warn("moved %s to %s", fromHere(backup.From), fromHere(backup.To))
	}
}

func (s *session) warnOfSkipped(all []pkgmgr.Skipped) {
	for _, skipped := range all {
		s.Warn("skipped %s (%s): %s", skipped.Name, skipped.Path, skipped.Reason)
		if skipped.Hint != "" {
			s.Note("hint: %s", skipped.Hint)
		}
	}
}

// askConsent shows in full what needs consent. On a terminal it then asks.
func (s *session) askConsent(consents []pkgmgr.Consent) error {
	const scriptsShown = 10
	for _, consent := range consents {
		if len(consent.Uses) > 0 || s.mayAsk() {
			s.Terminal.Err.Printf("%s %s:\n", term.Bold.Text(consent.Skill), consent.Reason)
		}
		table := s.Terminal.Err.Table()
		table.Indent = 2
		for i, use := range consent.Uses {
			if use.Capability == skill.Scripts && i == scriptsShown {
				table.Row(fmt.Sprintf("and %d more", len(consent.Uses)-i))
				break
			}
			table.Row(term.Dim.Text(place(use.File, use.Line)), use.Detail)
		}
		table.Print()
	}
	if s.mayAsk() {
		if agreed, err := s.Terminal.Confirm(s.Context, "Do you agree?"); agreed || err != nil {
			return err
		}
	}
	return pkgmgr.RefuseWithout(consents)
}
