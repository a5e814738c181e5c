// Package doctor finds what stops Claude Code from loading or using a project's
// and a user's skills, commands, subagents, hooks and memory.
//
// Claude Code reports almost none of these: it passes over a file in the wrong
// place, drops frontmatter that it cannot parse, and lets one name hide
// another. So the doctor walks the folders as Claude Code does, whoever put the
// files there, and gives each finding with its fix. It writes nothing.
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/skill/check"
)

// Places says where to look. Paths are absolute.
type Places struct {
	Project  string // the project's root, with no link in its path; empty outside one
	Personal string // ~/.claude, or wherever CLAUDE_CONFIG_DIR has moved it
	Home     string
}

// Report is the outcome of an examination.
type Report struct {
	// Items is what Claude Code loads: nothing hidden or misplaced is in it.
	Items   []*Item `json:"items"`
	Listing Listing `json:"listing"`
	// Findings come errors first. An error is something that does not work, and
	// a warning something that works less well than was meant.
	Findings []check.Finding `json:"findings"`
}

// An exam is one run of the doctor.
type exam struct {
	Places
	items    []*Item
	findings []check.Finding
	// budgetShare is the share of the context that settings give the listing.
	budgetShare float64
}

// Examine looks at the project and the personal scope together, since each
// affects what the other loads. A file that cannot be read is a finding.
func Examine(places Places) *Report {
	e := &exam{Places: places, budgetShare: defaultBudgetShare}
	for _, root := range e.roots() {
		e.walk(root)
	}
	e.load()
	e.dropHidden()
	e.checkStrays()
	e.checkSimilar()
	e.checkSettings()
	e.checkInstructions()
	e.checkMemory()
	report := &Report{Items: append([]*Item{}, e.items...), Listing: e.checkListing()}

	report.Findings = append([]check.Finding{}, e.findings...)
	for i, finding := range report.Findings {
		report.Findings[i].File = e.display(finding.File)
	}
	// "error" sorts before "warning".
	slices.SortStableFunc(report.Findings, func(a, b check.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return report
}

// A root is a folder that holds skills/, commands/ and agents/.
type root struct {
	dir      string
	personal bool
}

// roots returns the personal folder first, as it wins a clash of names.
func (e *exam) roots() []root {
	roots := []root{{e.Personal, true}}
	if dir := filepath.Join(e.Project, ".claude"); e.Project != "" && !sameFile(dir, e.Personal) {
		roots = append(roots, root{dir, false})
	}
	return roots
}

// A rule names one kind of finding.
type rule struct {
	name     string
	severity check.Severity
}

var unreadable = rule{"unreadable", check.Error}

func (r rule) at(path string, line int, cause, remedy string) check.Finding {
	return check.Finding{Rule: r.name, Severity: r.severity, File: path, Line: line, Cause: cause, Remedy: remedy}
}

func (e *exam) report(r rule, path string, line int, cause, remedy string) {
	e.findings = append(e.findings, r.at(path, line, cause, remedy))
}

func cannotRead(path string, err error) check.Finding {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return unreadable.at(path, 0, fmt.Sprintf("it cannot be read: %v", err), "check its type, size and permissions")
}

// display spells a path from the project's root, or else from ~.
func (e *exam) display(path string) string {
	for _, base := range [][2]string{{e.Project, ""}, {e.Home, "~/"}} {
		if relative, err := filepath.Rel(base[0], path); err == nil && base[0] != "" && filepath.IsLocal(relative) {
			return base[1] + filepath.ToSlash(relative)
		}
	}
	return path
}

// argument spells a path as one word of a command to be run in the project's root.
func (e *exam) argument(path string) string {
	shown := e.display(path)
	rest, inHome := strings.CutPrefix(shown, "~/")
	if !inHome && !filepath.IsAbs(shown) && !strings.HasPrefix(shown, ".") {
		rest = "./" + rest
	}
	if strings.ContainsAny(rest, " \t\"'`$&|;<>()*?[]{}!#") {
		rest = "'" + strings.ReplaceAll(rest, "'", `'\''`) + "'"
	}
	if inHome {
		return "~/" + rest
	}
	return rest
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
