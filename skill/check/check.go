// Package check finds what would stop a skill from working for other people.
//
// [Run] applies a table of rules to a [skill.Tree], so a folder, an archive and an
// installed copy are judged alike. An error is something that the specification
// forbids, or that Claude Code or a shell would misread, and it stops a release.
// A warning is something that is often a mistake and sometimes meant. A note is
// something that claude.ai would refuse, and that exporting converts.
//
// [Fix] repairs the findings that have one right answer, and leaves every other
// byte as it is.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
)

// Severity says how much a Finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Finding is one thing that is wrong at one place.
type Finding struct {
	Rule     string   `json:"rule"` // stable, such as "long-description"
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Cause    string   `json:"cause"`
	Remedy   string   `json:"remedy"`
	Fixable  bool     `json:"fixable"` // by Fix
}

// String returns "file:line: cause".
func (f Finding) String() string {
	switch {
	case f.File == "":
		return f.Cause
	case f.Line == 0:
		return f.File + ": " + f.Cause
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Cause)
}

// A rule names one kind of finding.
type rule struct {
	name     string
	severity Severity
	remedy   string
}

func (r rule) kind() string { return r.name + string(r.severity) }

// maxPerRule keeps a generated file from burying the other findings.
const maxPerRule = 20

// An inspection is one skill being checked.
type inspection struct {
	tree     *skill.Tree
	manifest skill.Manifest
	// main is the path of SKILL.md, in whatever case it has, or "".
	main string
	// document is nil if there is none, or if its frontmatter cannot be read.
	document *skill.Document

	findings []Finding
	counts   map[string]int // by kind
	repairs  []Repair
}

// Run returns a skill's findings, errors first. It fails only if a file or the
// manifest cannot be read.
func Run(tree *skill.Tree) ([]Finding, error) {
	in, err := inspect(tree)
	if err != nil {
		return nil, err
	}
	rank := func(f Finding) int { return slices.Index([]Severity{Error, Warning, Note}, f.Severity) }
	slices.SortStableFunc(in.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return in.findings, nil
}

// Installed is the part of Run that matters where a skill already is. It leaves
// out the manifest and the hashing, so it is quick enough for every skill that a
// user has.
func Installed(tree *skill.Tree) ([]Finding, error) {
	in := newInspection(tree)
	err := inOrder(in.checkDocuments, in.checkFields, in.checkFiles)
	return in.findings, err
}

func inspect(tree *skill.Tree) (*inspection, error) {
	in := newInspection(tree)
	return in, inOrder(in.readManifest, in.checkDocuments, in.checkFields, in.checkFiles, in.checkIgnores, in.checkPackage)
}

func newInspection(tree *skill.Tree) *inspection {
	return &inspection{tree: tree, findings: []Finding{}, counts: map[string]int{}}
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) readManifest() error {
	if !in.tree.Has(skill.ManifestFile) {
		return nil
	}
	data, err := in.tree.ReadFile(skill.ManifestFile)
	if err == nil {
		in.manifest, err = skill.ParseManifest(data)
	}
	return err
}

func (in *inspection) report(r rule, file string, line int, format string, args ...any) {
	in.add(r, Finding{File: file, Line: line, Cause: fmt.Sprintf(format, args...)})
}

func (in *inspection) add(r rule, f Finding) {
	f.Rule, f.Severity, f.Remedy = r.name, r.severity, r.remedy
	if !in.isFull(r) {
		in.counts[r.kind()]++
		in.findings = append(in.findings, f)
	}
}

func (in *inspection) isFull(r rule) bool { return in.counts[r.kind()] >= maxPerRule }

// StopsRelease reports whether a skill cannot be packed with this finding. Every
// error does, but for a description that YAML itself ends at " #": that skill
// is valid, and every agent and the eval gate read the same shorter text.
func (f Finding) StopsRelease() bool { return f.Severity == Error && f.Rule != "comment-in-value" }

// Err returns a refusal that gives the first finding that stops a release, or nil.
func Err(findings []Finding) error {
	errors := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !f.StopsRelease() })
	if len(errors) == 0 {
		return nil
	}
	first := errors[0]
	message, hint := first.String(), []string{first.Remedy}
	if first.Fixable {
		hint = []string{"`skillpm check --fix` repairs it"}
	}
	if len(errors) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(errors)-1)
		hint = append(hint, "`skillpm check` lists them all")
	}
	return fault.Refuse("%s", message).Hint("%s", strings.Join(hint, "; "))
}
