package cli

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/skill"
)

func publishCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "publish",
		Args:    "[DIR…]",
		Summary: "Check, evaluate, sign and push skills to a registry",
		Details: `DIR is a skill or a folder of skills, by default this one. They go in
dependency order, and those that the registry already has are skipped. A
published version never changes: other content under it is refused. Nothing is
pushed unless every skill passes.`,
		JSON: []any{pkgmgr.Publication{}},
		Examples: `# Publish every skill here, signed with your default key
skillpm publish --to ghcr.io/acme/skills

# Publish from CI, signed as the workflow
skillpm publish skills/notes --to ghcr.io/acme/skills --version 1.2.0 --keyless

# See what would be published
skillpm publish --to ghcr.io/acme/skills --dry-run --skip-evals "a trial"`,
		Flags: slices.Concat([]cli.Flag{
			toFlag(),
			versionFlag(),
			&cli.BoolFlag{Name: "dry-run", Usage: "do everything short of signing and pushing"},
			&cli.StringFlag{Name: "skip-evals", Usage: "run no evals, and sign the `REASON` instead"},
			thresholdFlag(),
		}, signingFlags(), judgeFlags()),
		Run: action(runPublish),
	}
}

func toFlag() cli.Flag {
	return &cli.StringFlag{Name: "to", Required: true, Usage: "push to `HOST/NAMESPACE`, such as ghcr.io/acme/skills"}
}

func runPublish(s *session) error {
	manager, err := s.manager()
	if err != nil {
		return err
	}
	options := pkgmgr.PublishOptions{To: s.Flags.String("to"), Version: s.Flags.String("version"), DryRun: s.Flags.Bool("dry-run")}
	if options.Gate, err = s.publishGate(manager); err != nil {
		return err
	}
	if !options.DryRun {
		if options.Credential, err = s.credential(); err != nil {
			return err
		}
	}
	dirs := s.Args
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	publication, err := manager.Publish(s.Context, dirs, options)
	if err != nil {
		return err
	}
	for _, published := range publication.Skills {
		if published.Unchanged {
			continue
		}
		for _, warning := range published.Warnings {
			s.Warn("%s: %s", published.Name, warning)
		}
		if published.Provenance.Dirty {
			s.Warn("%s has changes that are not committed, and its signature says so", published.Name)
		}
	}
	return s.Emit(publication, func() { s.printPublication(publication) })
}

func (s *session) publishGate(manager *pkgmgr.Manager) (pkgmgr.EvalGate, error) {
	if !s.Flags.IsSet("skip-evals") {
		return s.evalGate(manager), nil
	}
	reason := strings.TrimSpace(s.Flags.String("skip-evals"))
	// In "--skip-evals skills/notes" the reason was forgotten. To go on would
	// publish every skill here, for good.
	if reason == "" || len(s.Args) == 0 && (pkgmgr.IsPackage(reason) || filepath.Base(reason) == skill.DocumentFile) {
		return nil, fault.Usage("--skip-evals needs a reason, not %q", reason).
			Hint(`it is signed and shown to those who install, as in --skip-evals "no model in CI"`)
	}
	return pkgmgr.SkipEvals(reason), nil
}

func (s *session) printPublication(publication *pkgmgr.Publication) {
	table, fresh := s.Out.Table(), 0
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
		s.Out.Printf("Nothing new to publish to %s\n", namespace)
	case !publication.Applied:
		s.Out.Printf("Would publish %s to %s\n", count(fresh, "skill"), namespace)
	default:
		s.Out.Printf("Published %s to %s\n", count(fresh, "skill"), namespace)
	}
}
