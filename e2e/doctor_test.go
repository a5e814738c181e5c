//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/skill/check"
)

func examine(t *testing.T, u user) doctor.Report {
	t.Helper()
	var report doctor.Report
	must(t, json.Unmarshal([]byte(u.try("skillpm", "doctor", "--json").Stdout), &report))
	return report
}

// sentToModel returns the entries of the lists in a session's first request, by name.
func sentToModel(session claudeSession) map[string]string {
	entries := map[string]string{}
	for line := range strings.Lines(session.Requests[0].Text) {
		if entry, ok := strings.CutPrefix(strings.TrimSpace(line), "- "); ok {
			name, text, _ := strings.Cut(entry, ": ")
			name, _, _ = strings.Cut(name, " (") // a name unlike the folder's follows it
			entries[name] = html.UnescapeString(text)
		}
	}
	return entries
}

func worst(findings []check.Finding, under string) check.Severity {
	var severity check.Severity
	for _, finding := range findings {
		if strings.HasPrefix(finding.File+"/", under) && finding.Severity != check.Note && severity != check.Error {
			severity = finding.Severity
		}
	}
	return severity
}

// The doctor must be silent exactly when the model is told what the author meant.
func TestCheckAndDoctorAgreeWithWhatTheModelIsSent(t *testing.T) {
	const meant = "Takes notes."
	front := func(lines string) string { return "---\nname: NAME\n" + lines + "\n---\nBODY\n" }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	plain, long := front("description: "+meant), strings.Repeat("x", 1100)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	forms := []struct {
		name, document string
		meant          string         // if it is not the usual
		path           string         // if it is not .claude/skills/NAME/SKILL.md
		check          check.Severity // which is stricter, as it judges a release
	}{
		{name: "bom", document: "\ufeff" + plain},
		{name: "crlf", document: crlf(plain)},
		{name: "unknown-key", document: front("description: " + meant + "\nowner: kim"), check: check.Warning},
		{name: "long", document: front("description: " + long), meant: long, check: check.Error},
		{name: "tab", document: front("description:\t" + meant)},
		{name: "colon", document: front("description: Use when: asked"), meant: "Use when: asked", check: check.Error},
		{name: "hint", document: front("description: " + meant + "\nargument-hint: [a] [b]"), check: check.Error},
		{name: "colon-crlf", document: crlf(front("description: Use when: asked")), meant: "Use when: asked", check: check.Error},
		{name: "hint-crlf", document: crlf(front("description: " + meant + "\nargument-hint: [a] [b]")), check: check.Error},
		{name: "colon-lines", document: front("description: Use when: asked\n  or told"), meant: "Use when: asked or told", check: check.Error},
		{name: "block-unindented", document: front("description: |\n" + meant), check: check.Error},
		{name: "block-tabs", document: front("description: |\n\t" + meant), check: check.Error},
		{name: "quoted-then-more", document: front(`description: "Notes" and more`), meant: `"Notes" and more`, check: check.Error},
		{name: "blank-first", document: "\n" + plain, check: check.Error},
		{name: "unclosed", document: "---\ndescription: " + meant + "\n", check: check.Error},
		{name: "utf-16", document: utf16, check: check.Error},
		{name: "cp949", document: front("description: \xc8\xb8\xc0\xc7\xb7\xcf"), meant: "회의록", check: check.Error},
		{name: "hash", document: front("description: Fixes issue #12"), meant: "Fixes issue #12", check: check.Error},
		{name: "fence", document: front("description: Before --- after"), meant: "Before --- after", check: check.Error},
		{name: "twice", document: front("description: First\ndescription: " + meant), check: check.Error},
		{name: "no-name", document: "---\ndescription: " + meant + "\n---\n", check: check.Error},
		{name: "other-name", document: strings.Replace(plain, "NAME", "other", 1), check: check.Warning},
		{name: "회의록 Notes", document: plain, check: check.Error},
		{name: "lower-case", document: plain, path: ".claude/skills/lower-case/skill.md", check: check.Error},
		{name: "deep", document: plain, path: ".claude/skills/group/deep/SKILL.md"},
		{name: "loose", document: plain, path: ".claude/skills/loose.md"},
		{name: "synced", document: plain, check: check.Error},
		{name: "huge", document: plain + strings.Repeat("x\n", 500_000), check: check.Error},
		{name: "elsewhere", document: plain, path: ".agents/skills/elsewhere/SKILL.md"},
		{name: "linked", document: plain, path: "src/skills/linked/SKILL.md"},
		{name: ".dot", document: strings.Replace(plain, "NAME", "dot", 1), check: check.Warning},
		{name: "old.bak", document: strings.Replace(plain, "NAME", "old", 1), check: check.Warning},
	}
	u := newUser(t)
	files := map[string]string{".git/keep": "", ".claude/settings.json": `{"skillListingBudgetFraction": 0.1}`}
	for i := range forms {
		form := &forms[i]
		if form.meant == "" {
			form.meant = meant
		}
		if form.path == "" {
			form.path = ".claude/skills/" + form.name + "/SKILL.md"
		}
		files[form.path] = strings.Replace(form.document, "NAME", form.name, 1)
	}
	testenv.WriteFiles(t, u.Dir, files)
	must(t, os.Symlink("../../src/skills/linked", filepath.Join(u.Dir, ".claude", "skills", "linked")))

	sent, report := sentToModel(runClaude(t, u.Dir, u.Home, "hello")), examine(t, u)
	findings := slices.DeleteFunc(report.Findings, func(f check.Finding) bool {
		return f.Rule == "similar-description" || f.Rule == "backup-loaded" // about skills that do load
	})
	for _, form := range forms {
		text, listed := sent[form.name]
		place := strings.TrimSuffix(form.path, "SKILL.md")
		if said := worst(findings, place); (text == form.meant) != (said == "") {
			t.Errorf("%s: the model is sent %q, and the doctor's verdict is %q", form.name, text, said)
		}
		if loads := slices.ContainsFunc(report.Items, func(item *doctor.Item) bool { return item.Name == form.name }); loads != listed {
			t.Errorf("%s: listed is %t, and the doctor says %t", form.name, listed, loads)
		}
		if form.name == "loose" {
			continue // not a folder, so nothing for check
		}
		var checked struct {
			Skills []struct{ Findings []check.Finding }
		}
		result := u.try("skillpm", "check", "--json", filepath.Dir(form.path))
		said := check.Error // if it could not even read the skill
		if json.Unmarshal([]byte(result.Stdout), &checked) == nil && len(checked.Skills) == 1 {
			said = worst(checked.Skills[0].Findings, "")
		}
		if said != form.check || (said == check.Error) != (result.Code != 0) {
			t.Errorf("%s: the verdict of check is %q, want %q:\n%s", form.name, said, form.check, result.Stdout)
		}
	}
}

func TestTheDoctorKnowsWhatLoadsAndWhatIsHidden(t *testing.T) {
	described := func(text string) string { return "---\ndescription: ZZ " + text + "\n---\n" }
	u := newUser(t)
	testenv.WriteFiles(t, u.Home, map[string]string{
		".claude/skills/both/SKILL.md": described("personal skill"),
		".claude/commands/twice.md":    described("personal command"),
		".claude/commands/clash.md":    described("hidden command"),
		".claude/agents/critic.md":     "---\nname: critic\ndescription: ZZ personal subagent\n---\n",
	})
	testenv.WriteFiles(t, u.Dir, map[string]string{
		".git/keep":                        "",
		".claude/skills/both/SKILL.md":     described("project skill"),
		".claude/skills/clash/SKILL.md":    described("winning skill\nwhen_to_use: always"),
		".claude/skills/bare/SKILL.md":     "\n# ZZ a title\n",
		".claude/skills/manual/SKILL.md":   described("manual\ndisable-model-invocation: true"),
		".claude/skills/later/SKILL.md":    described("later\npaths: '*.go'"),
		".claude/commands/twice.md":        described("project command"),
		".claude/commands/git/push.md":     "ZZ " + strings.Repeat("long ", 30),
		".claude/commands/folder/SKILL.md": described("folder"),
		".claude/commands/capital.MD":      described("capital"),
		".claude/command/near.md":          described("near miss"),
		".claude/agents/team/file.md":      "---\nname: critic\ndescription: ZZ project subagent\n---\n",
		".claude/agents/nameless.md":       described("nameless"),
		"root.md":                          described("root"),
	})
	var theirs, ours []string
	session := runClaude(t, u.Dir, u.Home, "hello")
	for name, text := range sentToModel(session) {
		if strings.HasPrefix(text, "ZZ") {
			theirs = append(theirs, name+": "+strings.TrimSuffix(text, " (Tools: All tools)"))
		}
	}
	for _, item := range examine(t, u).Items {
		if item.Listed || item.Kind == doctor.Subagent {
			ours = append(ours, item.Name+": "+item.Text)
		}
	}
	slices.Sort(theirs)
	if slices.Sort(ours); !slices.Equal(ours, theirs) || len(ours) != 7 {
		t.Errorf("the doctor lists\n%s\nand Claude Code\n%s", strings.Join(ours, "\n"), strings.Join(theirs, "\n"))
	}

	// The doctor looks for the auto memory where Claude Code keeps it.
	_, rest, _ := strings.Cut(session.Events, `"memory_paths":{"auto":"`)
	memory, _, _ := strings.Cut(rest, `"`)
	if !strings.HasPrefix(memory, u.Home) {
		t.Fatalf("the memory is in %q", memory)
	}
	testenv.WriteFiles(t, memory, map[string]string{"note.md": ""})
	if !slices.ContainsFunc(examine(t, u).Findings, func(f check.Finding) bool { return f.Rule == "unindexed-note" }) {
		t.Errorf("the doctor missed a note in %s", memory)
	}
}

func TestTheDoctorsBudgetIsClaudeCodes(t *testing.T) {
	u, files := newUser(t), map[string]string{".git/keep": ""}
	for i := range 80 {
		files[fmt.Sprintf(".claude/skills/s%02d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("회의 note ", 40) + "\n---\n"
	}
	testenv.WriteFiles(t, u.Dir, files)
	budgets := examine(t, u).Listing.Budgets
	for i, model := range []string{"claude-haiku-4-5", "sonnet"} {
		nameOnly := 0
		for name, text := range sentToModel(runClaude(t, u.Dir, u.Home, "hello", "--model", model)) {
			if _, ours := files[".claude/skills/"+name+"/SKILL.md"]; ours && text == "" {
				nameOnly++
			}
		}
		// The built-in skills' share is an estimate.
		if ours := len(budgets[i].NameOnly); nameOnly == 0 || max(ours-nameOnly, nameOnly-ours) > 2 {
			t.Errorf("%s lists %d skills by name only, and the doctor says %d", model, nameOnly, ours)
		}
	}
}

func TestTheDoctorObjectsToTheSettingsThatClaudeCodeIgnores(t *testing.T) {
	const hooks = `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo > ran"}]}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{" + hooks + "}")
	must(t, err)
	for _, settings := range []string{
		"\ufeff{" + hooks + "}", utf16, `{"hooks": {}, "unknown": 1, ` + hooks + "}", "{" + hooks + ",}", "// mine\n{" + hooks + "}",
		`{"model": 4, ` + hooks + "}", `{"permissions": {"allow": "Bash"}, ` + hooks + "}", `{"env": [], ` + hooks + "}",
	} {
		u := newUser(t)
		testenv.WriteFiles(t, u.Dir, map[string]string{".git/keep": "", ".claude/settings.json": settings})
		runClaude(t, u.Dir, u.Home, "hello")
		_, err := os.Stat(filepath.Join(u.Dir, "ran"))
		if findings := examine(t, u).Findings; (err == nil) != (len(findings) == 0) {
			t.Errorf("%.40q: the hook ran is %t, and the doctor says %v", settings, err == nil, findings)
		}
	}
}
