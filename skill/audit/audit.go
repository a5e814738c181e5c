// Package audit reports what a skill can do, and what looks wrong in it.
//
// It finds patterns. An author who wants to get past them can, so a clean
// report does not prove a skill safe: it tells a reviewer where to look first.
//
// The same line means more or less depending on where it stands. A download
// piped to a shell is an ordinary install instruction in a document, and
// something else in a hook, which runs with nobody asked. So each rule says
// from which place on it is an error, and is a warning before that.
package audit

import (
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/skill"
)

// Severity says how much a finding matters. The names are SARIF's levels.
type Severity string

const (
	// Error is what an honest skill has no reason to hold.
	Error Severity = "error"
	// Warning is worth a reviewer's look, and often innocent.
	Warning Severity = "warning"
	// Note is a fact about the skill.
	Note Severity = "note"
)

// Report is the audit of one skill.
type Report struct {
	Name string `json:"name"`
	// Dir is where the skill's files are, for the caller to fill in. Paths in
	// the report are relative to it.
	Dir          string             `json:"dir,omitempty"`
	Content      string             `json:"content"`
	Capabilities []skill.Capability `json:"capabilities"`
	Uses         []skill.Use        `json:"uses"`
	Hosts        []Host             `json:"hosts"`
	Findings     []Finding          `json:"findings"`
}

// Host is a host that a skill names, at the first place where it does.
type Host struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Contacted is true if code names the host, and false if only prose does.
	Contacted bool `json:"contacted"`
}

// Finding is one line that matched a rule.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line,omitempty"`
	Cause    string   `json:"cause"`
	Excerpt  string   `json:"excerpt,omitempty"`
}

// Count returns the number of findings of one severity.
func (r *Report) Count(severity Severity) int {
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Run audits every file of the package.
func Run(p *skill.Package) (*Report, error) {
	scans := make([]scan, len(p.Tree.Files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range p.Tree.Files {
		group.Go(func() error { return scans[i].file(p, file) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	report := &Report{
		Name: p.Name, Content: p.Content, Hosts: []Host{}, Findings: []Finding{},
		Capabilities: append([]skill.Capability{}, p.Capabilities...), Uses: append([]skill.Use{}, p.Uses...),
	}
	for _, scan := range scans {
		report.Findings = append(report.Findings, scan.findings...)
		report.Hosts = append(report.Hosts, scan.hosts...)
	}
	slices.SortStableFunc(report.Hosts, func(a, b Host) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), trueFirst(a.Contacted, b.Contacted))
	})
	report.Hosts = slices.CompactFunc(report.Hosts, func(a, b Host) bool { return a.Name == b.Name })
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
			trueFirst(a.Severity == Error, b.Severity == Error))
	})
	// An inline command is scanned twice: as a line, and as a command.
	report.Findings = slices.CompactFunc(report.Findings, func(a, b Finding) bool {
		return a.File == b.File && a.Line == b.Line && a.Rule == b.Rule
	})
	return report, nil
}

// Unreadable returns the report on a skill that could not be audited, which
// must not pass for a clean one.
func Unreadable(name string, cause error) *Report {
	rule := ruleNamed(unreadableRule)
	return &Report{
		Name: name, Capabilities: []skill.Capability{}, Uses: []skill.Use{}, Hosts: []Host{},
		Findings: []Finding{{Rule: rule.id, Severity: Error, File: skill.DocumentFile, Cause: rule.message, Excerpt: cause.Error()}},
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
