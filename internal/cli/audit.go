package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/audit"
)

func auditCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "audit",
		Args:    "[SOURCE]",
		Summary: "Show what a skill can do, and what looks wrong in it",
		Details: `Reads every skill in SOURCE, and runs nothing. With no SOURCE it reads the skill
in this folder or, if there is none, all that the scope holds. It exits 3 on an
error, and never for a warning.

An audit finds patterns. It cannot prove that a skill is safe.`,
		JSON: []any{auditResult{}},
		Examples: `# Review a release before installing it
skillpm audit ghcr.io/acme/skills/meeting-notes@1.2.0

# Review one skill of a repository
skillpm audit anthropics/skills --skill pdf

# Report on this project's skills for code scanning
skillpm audit --sarif`,
		Flags: withScope(
			skillFlag(),
			&cli.BoolFlag{Name: "sarif", Usage: "print the result as SARIF 2.1.0"},
			offlineFlag(), policyFlag(),
		),
		Run: action(runAudit),
	}
}

type auditResult struct {
	Skills   []*audit.Report `json:"skills"`
	Errors   int             `json:"errors"`
	Warnings int             `json:"warnings"`
}

func runAudit(s *session) error {
	reports, err := s.auditReports()
	if err != nil {
		return err
	}
	result := auditResult{Skills: reports}
	for _, report := range reports {
		if report.Dir != "" {
			report.Dir = fromHere(report.Dir)
		}
		result.Errors += report.Count(audit.Error)
		result.Warnings += report.Count(audit.Warning)
	}
	if s.Flags.Bool("sarif") {
		err = s.Out.JSON(audit.SARIF(buildinfo.Version(), reports))
	} else {
		err = s.Emit(result, func() {
			for _, report := range reports {
				s.printAudit(report, len(reports) > 1)
			}
			s.Out.Printf("Audited %s: %s, %s\n", count(len(reports), "skill"), count(result.Errors, "error"), count(result.Warnings, "warning"))
		})
	}
	if err != nil || result.Errors == 0 {
		return err
	}
	var failed []string
	for _, report := range reports {
		if report.Count(audit.Error) > 0 {
			failed = append(failed, report.Name)
		}
	}
	return fault.Refuse("found %s in %s", count(result.Errors, "error"), series.Few(failed, 10))
}

func (s *session) auditReports() ([]*audit.Report, error) {
	manager, choice, err := s.inScope()
	if err != nil {
		return nil, err
	}
	names := s.Flags.StringSlice("skill")
	switch {
	case s.JSON && s.Flags.Bool("sarif"):
		return nil, exclusive("--json", "--sarif")
	case len(s.Args) > 0 && s.namesScope():
		return nil, exclusive("a SOURCE", "a scope")
	case len(s.Args) > 0 || !s.namesScope() && pkgmgr.IsPackage(manager.Dir):
		return manager.Audit(s.Context, s.Arg(0, "."), names)
	case len(names) > 0:
		return nil, s.Misused("--skill needs a SOURCE")
	}
	return manager.AuditScope(s.Context, choice)
}

// printAudit prints nothing for a skill that only gives instructions, unless --verbose.
func (s *session) printAudit(report *audit.Report, withDir bool) {
	hosts := slices.DeleteFunc(slices.Clone(report.Hosts), func(host audit.Host) bool { return !host.Contacted && !s.Verbose })
	if len(report.Uses)+len(hosts)+len(report.Findings) == 0 && !s.Verbose {
		return
	}
	const scriptsShown = 5
	if withDir { // names need not be unique
		s.Out.Printf("%s  %s\n", term.Bold.Text(report.Name), term.Dim.Text(report.Dir))
	} else {
		s.Out.Printf("%s\n", term.Bold.Text(report.Name))
	}
	table := s.Out.Table()
	table.Indent = 2
	for _, capability := range report.Capabilities {
		uses := slices.DeleteFunc(slices.Clone(report.Uses), func(use skill.Use) bool { return use.Capability != capability })
		for i, use := range uses {
			if capability == skill.Scripts && i == scriptsShown && !s.Verbose {
				table.Row("", fmt.Sprintf("and %d more", len(uses)-i))
				break
			}
			table.Row("can: "+string(capability), place(use.File, use.Line), use.Detail)
		}
	}
	for _, host := range hosts {
		verb := "names"
		if host.Contacted {
			verb = "contacts"
		}
		table.Row(verb, place(host.File, host.Line), host.Name)
	}
	table.Print()
	for _, finding := range report.Findings {
		s.Out.Printf("  %s %s: %s (%s)\n    %s\n", severityLabel(string(finding.Severity)),
			place(filepath.ToSlash(filepath.Join(report.Dir, finding.File)), finding.Line), finding.Cause, finding.Rule, term.Dim.Text(finding.Excerpt))
	}
	s.Out.Printf("\n")
}
