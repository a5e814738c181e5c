package cli

import (
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
)

func publishCommand() *command {
	return &command{
		name:    "publish",
		args:    "[DIR…]",
		summary: "Check, evaluate, sign and push skills to a registry",
		details: `DIR is a skill or a folder of skills, by default this one. They go in
dependency order, and those that the registry has already are skipped. A
published version never changes: other content under it is refused. Nothing is
pushed unless every skill passes.`,
		json: "{applied, skills: [{name, version, source, content, unchanged, manifest, signer, provenance, evals, warnings}]}",
		examples: []example{
			{"skillpm publish --to ghcr.io/acme/skills", "Publish every skill here, signed with your default key"},
			{"skillpm publish skills/notes --to ghcr.io/acme/skills --version 1.2.0 --keyless", "Publish from CI, signed as the workflow"},
			{`skillpm publish --to ghcr.io/acme/skills --dry-run --skip-evals "a trial"`, "See what would be published"},
		},
		flags: slices.Concat([]cli.Flag{
			toFlag(),
			versionFlag(),
			&cli.BoolFlag{Name: "dry-run", Usage: "do everything short of signing and pushing"},
			&cli.StringFlag{Name: "skip-evals", Usage: "run no evals, and sign the `REASON` instead"},
			thresholdFlag(),
		}, signingFlags(), judgeFlags()),
		run: runPublish,
	}
}

func toFlag() cli.Flag {
	return &cli.StringFlag{Name: "to", Usage: "push to the registry at `HOST/NAMESPACE`"}
}

func runPublish(s *session) error {
	if err := s.require("to"); err != nil {
		return err
	}
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.PublishOptions{To: s.flags.String("to"), Version: s.flags.String("version"), DryRun: s.flags.Bool("dry-run")}
	if options.Gate, err = s.publishGate(manager); err != nil {
		return err
	}
	if !options.DryRun {
		if options.Credential, err = s.credential(); err != nil {
			return err
		}
	}
	dirs := s.args
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	publication, err := manager.Publish(s.ctx, dirs, options)
	if err != nil {
		return err
	}
	for _, published := range publication.Skills {
		if published.Unchanged {
			continue
		}
		for _, warning := range published.Warnings {
			s.warn("%s: %s", published.Name, warning)
		}
		if published.Provenance.Dirty {
			s.warn("%s has changes that are not committed, and its signature says so", published.Name)
		}
	}
	return s.emit(publication, func() { s.printPublication(publication) })
}

func (s *session) publishGate(manager *pkgmgr.Manager) (pkgmgr.EvalGate, error) {
	if !s.flags.IsSet("skip-evals") {
		return s.evalGate(manager), nil
	}
	reason := strings.TrimSpace(s.flags.String("skip-evals"))
	if reason == "" || strings.HasPrefix(reason, "--") {
		return nil, s.command.misused("--skip-evals needs a reason, which is signed and shown to those who install")
	}
	return pkgmgr.SkipEvals(reason), nil
}

func (s *session) printPublication(publication *pkgmgr.Publication) {
	table, fresh := s.out.Table(), 0
	for _, published := range publication.Skills {
		if published.Unchanged {
			table.Row(term.Dim.Text("= "+published.Name), published.Version, term.Dim.Text("unchanged"))
			continue
		}
		fresh++
		signer := ""
		if !published.Signer.IsZero() {
			signer = "signed: " + published.Signer.String()
		}
		table.Row(term.Green.Text("+ "+published.Name), published.Version, signer, "evals "+published.Evals.String())
	}
	table.Print()
	namespace := path.Dir(publication.Skills[0].Repository)
	switch {
	case fresh == 0:
		s.out.Printf("Nothing new to publish to %s\n", namespace)
	case !publication.Applied:
		s.out.Printf("Would publish %s to %s\n", count(fresh, "skill"), namespace)
	default:
		s.out.Printf("Published %s to %s\n", count(fresh, "skill"), namespace)
	}
}
