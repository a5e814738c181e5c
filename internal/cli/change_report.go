package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// printPlan prints a line for each skill that changes, then the details, then
// one line that sums up.
func (s *session) printPlan(plan *pkgmgr.Plan) {
	labels := map[pkgmgr.Action]struct {
		sign  string
		style term.Style
	}{
		pkgmgr.Added: {"+", term.Green}, pkgmgr.Updated: {"~", term.Yellow},
		pkgmgr.Adopted: {"=", term.Cyan}, pkgmgr.Removed: {"-", term.Red},
	}
	table := s.Out.Table()
	for _, change := range plan.Changes {
		revision := change.Revision
		if change.Previous != "" && revision != "" && change.Previous != revision {
			revision = change.Previous + " → " + revision
		}
		label := labels[change.Action]
		cells := []any{label.style.Text(label.sign + " " + change.Name), revision}
		if change.Action != pkgmgr.Removed {
			cells = append(cells, standing(change.Skill)...)
		}
		table.Row(cells...)
	}
	table.Print()
	for _, change := range plan.Changes {
		s.printDetails(change)
	}
	for _, hook := range plan.HooksAdded {
		s.Out.Printf("  hook %s: %s\n", hook.Event, string(hook.Value))
	}
	s.printSummary(plan)
}

// standing returns the cells that say who vouches for a skill and what it can do.
func standing(skill pkgmgr.Skill) []any {
	trust := term.Dim.Text("unsigned")
	if skill.VerifiedAs != "" {
		trust = term.Green.Text("verified: " + skill.VerifiedAs)
	} else if !skill.Signer.IsZero() {
		trust = term.Plain.Text("signed: " + skill.Signer.String())
	}
	var evals, can string
	if skill.Evals != "" {
		evals = "evals " + skill.Evals
	}
	if len(skill.Capabilities) > 0 {
		can = "can: " + strings.Join(skill.Capabilities, ", ")
	}
	return []any{trust, evals, can}
}

func (s *session) printDetails(change pkgmgr.Change) {
	var parts []string
	for _, group := range []struct {
		verb  string
		paths []string
	}{{"changed", change.Files.Changed}, {"added", change.Files.Added}, {"removed", change.Files.Removed}} {
		if len(group.paths) > 0 {
			parts = append(parts, group.verb+" "+s.few(group.paths))
		}
	}
	if len(parts) > 0 {
		s.Out.Printf("  %s: %s\n", change.Name, strings.Join(parts, "; "))
	}
	if len(change.Extras) > 0 {
		s.Out.Printf("  %s: installs %s\n", change.Name, strings.Join(change.Extras, ", "))
	}
	if len(change.Dropped) > 0 {
		s.Out.Printf("  %s: removes %s\n", change.Name, strings.Join(change.Dropped, ", "))
	}
	if change.Upload != nil {
		for _, line := range slices.Concat(change.Upload.Changes, change.Upload.Caveats) {
			s.Out.Printf("  %s: %s\n", change.Name, line)
		}
	}
}

func (s *session) printSummary(plan *pkgmgr.Plan) {
	byAction := map[pkgmgr.Action][]string{}
	for _, change := range plan.Changes {
		byAction[change.Action] = append(byAction[change.Action], change.Name)
	}
	var clauses []string
	for _, words := range []struct {
		action       pkgmgr.Action
		done, future string
	}{
		{pkgmgr.Added, "installed", "install"}, {pkgmgr.Updated, "updated", "update"},
		{pkgmgr.Adopted, "adopted", "adopt"}, {pkgmgr.Removed, "removed", "remove"},
	} {
		if n := len(byAction[words.action]); n > 0 && plan.Applied {
			clauses = append(clauses, words.done+" "+count(n, "skill"))
		} else if n > 0 {
			clauses = append(clauses, "would "+words.future+" "+count(n, "skill"))
		}
	}
	folders := whereIs(plan.Scope)
	switch sentence := strings.Join(clauses, ", "); {
	case sentence != "" && len(byAction[pkgmgr.Removed]) == len(plan.Changes):
		s.Out.Printf("%s%s from %s\n", strings.ToUpper(sentence[:1]), sentence[1:], folders)
	case sentence != "":
		s.Out.Printf("%s%s in %s\n", strings.ToUpper(sentence[:1]), sentence[1:], folders)
	case len(plan.Edited) > 0 && plan.Applied:
		s.Out.Printf("Updated %s\n", strings.Join(plan.Edited, ", "))
	case len(plan.Edited) > 0:
		s.Out.Printf("Would update %s\n", strings.Join(plan.Edited, ", "))
	case len(plan.Held) == 0:
		s.Out.Printf("Nothing to do: %s in %s\n", count(plan.Unchanged, "skill"), folders)
	}
	if plan.Merged && plan.Applied {
		s.Out.Printf("Resolved the merge conflict; finish with `git add` and `git commit`\n")
	}
	if plan.Scope.Kind == scope.ClaudeAI && plan.Applied {
		s.printUploads(folders, byAction)
	}
}

func whereIs(info pkgmgr.ScopeInfo) string {
	if info.Kind == scope.ClaudeAI {
		return fromHere(info.Root)
	}
	return strings.Join(info.Folders, " and ")
}

// printUploads says what is left to do by hand, since claude.ai has no API for it.
func (s *session) printUploads(folder string, byAction map[pkgmgr.Action][]string) {
	for _, name := range byAction[pkgmgr.Added] {
		s.Out.Printf("Upload %s\n", filepath.Join(folder, name+".zip"))
	}
	for _, name := range byAction[pkgmgr.Updated] {
		s.Out.Printf("Upload %s again, replacing the old one\n", filepath.Join(folder, name+".zip"))
	}
	if len(byAction[pkgmgr.Added])+len(byAction[pkgmgr.Updated]) > 0 {
		s.Out.Printf("Do that at claude.ai, under Customize > Skills, and switch each skill on there\n")
	}
	if removed := byAction[pkgmgr.Removed]; len(removed) > 0 {
		s.Out.Printf("Delete %s at claude.ai too, under Customize > Skills\n", strings.Join(removed, ", "))
	}
}
