//go:build e2e

package e2e

import (
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/listing"
)

// frontmatterForms are ways that people write SKILL.md, right and wrong.
func frontmatterForms() map[string]string {
	front := func(lines string) string { return "---\n" + lines + "\n---\nBODY\n" }
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	return map[string]string{
		"plain":              front("description: Takes notes."),
		"bom":                "\ufeff" + front("description: 회의록을 씁니다."),
		"crlf":               crlf(front("description: Takes notes.")),
		"tab-after-colon":    front("description:\tTakes notes."),
		"colon":              front("description: Use when: asked"),
		"colon-crlf":         crlf(front("description: Use when: asked")),
		"colon-lines":        front("description: Use when: asked\n  or told"),
		"colon-second-line":  front("description: Use when asked\n  or: told"),
		"colon-at-end":       front("description: Use when:"),
		"colon-and-block":    front("description: |\n  Takes notes.\nargument-hint: [a] [b]"),
		"colon-and-list":     front("description: Use when: asked\nallowed-tools: [Read, Grep]"),
		"colon-and-hash":     front("description: Use when: asked #1"),
		"colon-backslash":    front(`description: Use when: C:\new "x"`),
		"colon-in-metadata":  front("description: Takes notes.\nmetadata:\n  note: a: b"),
		"hint":               front("description: Takes notes.\nargument-hint: [a] [b]"),
		"hint-crlf":          crlf(front("description: Takes notes.\nargument-hint: [a] [b]")),
		"block":              front("description: |\n  Takes notes.\n  Often."),
		"block-folded":       front("description: >-\n  Takes notes.\n  Often."),
		"block-unindented":   front("description: |\nTakes notes.\nOften."),
		"block-ragged":       front("description: |\n    Takes notes.\n  Often."),
		"block-tabs":         front("description: |\n\tTakes notes.\n\tOften."),
		"lines":              front("description: Takes notes.\n  Often."),
		"lines-unindented":   front("description: Takes notes.\nOften."),
		"list-tabs":          front("description: Takes notes.\nallowed-tools:\n\t- Read"),
		"quoted-then-more":   front(`description: "Notes" and more`),
		"quoted-inner":       front(`description: "Say "notes" now"`),
		"quoted-apostrophe":  front(`description: 'It's for notes'`),
		"quoted-backslash":   front(`description: "Matches \d+"`),
		"quoted-slash":       front(`description: "a\/b \ud83d\ude00"`),
		"quoted-unindented":  front("description: \"Takes notes.\nOften.\""),
		"quote-unclosed":     front(`description: "Takes notes.`),
		"backtick":           front("description: `notes` for all"),
		"star":               front("description: *Notes* for all"),
		"bang":               front("description: !important notes"),
		"ampersand":          front("description: &more notes"),
		"brackets":           front("description: [TODO]"),
		"braces":             front("description: {a: b}"),
		"number":             front("description: 42"),
		"hyphen":             front("description: - notes"),
		"hash":               front("description: Fixes issue #12 quickly"),
		"hash-first":         front("description: #1 note taker"),
		"fence-in-value":     front("description: Before --- after"),
		"fence-in-quotes":    front(`description: "Before --- after"`),
		"fence-in-block":     front("description: |\n  Before\n  ---\n  after"),
		"fence-long-close":   "---\ndescription: Takes notes.\n-----\nBODY\n",
		"fence-long-open":    "----\ndescription: Takes notes.\n---\nBODY\n",
		"fence-spaces":       "--- \ndescription: Takes notes.\n--- \nBODY\n",
		"fence-indented":     " " + front("description: Takes notes."),
		"blank-first":        "\n" + front("description: Takes notes."),
		"comment-first":      "<!-- draft -->\n" + front("description: Takes notes."),
		"unclosed":           "---\ndescription: Takes notes.\n\n# BODY\n",
		"twice":              front("description: First\ndescription: Second"),
		"no-space":           front("name: x\ndescription:Takes notes."),
		"capital-key":        front("Description: Takes notes."),
		"all-indented":       front("  name: x\n  description: Takes notes."),
		"one-indented":       front("name: x\n description: Takes notes."),
		"empty":              front("description:"),
		"when":               front("description: Takes notes.\nwhen_to_use: Always."),
		"when-hyphens":       front("description: Takes notes.\nwhen-to-use: Always."),
		"list-at-margin":     front("description: Takes notes.\nallowed-tools: [\n  Read,\n]"),
		"other-name":         front("name: other\ndescription: Takes notes."),
		"bad-byte-in-body":   front("description: Takes notes.") + "caf\xe9\n",
		"cp949":              front("description: \xc8\xb8\xc0\xc7\xb7\xcf"),
		"disabled":           front("description: Takes notes.\ndisable-model-invocation: true"),
		"disabled-quoted":    front("description: Takes notes.\ndisable-model-invocation: \"true\""),
		"disabled-capital":   front("description: Takes notes.\ndisable-model-invocation: True"),
		"disabled-yes":       front("description: Takes notes.\ndisable-model-invocation: yes"),
		"disabled-on":        front("description: Takes notes.\ndisable-model-invocation: on"),
		"disabled-one":       front("description: Takes notes.\ndisable-model-invocation: 1"),
		"disabled-y":         front("description: Takes notes.\ndisable-model-invocation: y"),
		"disabled-underline": front("description: Takes notes.\ndisable_model_invocation: true"),
	}
}

// listedByClaude returns the text that Claude Code shows the model for each document.
func listedByClaude(t *testing.T, documents map[string]string) map[string]string {
	t.Helper()
	project, files := t.TempDir(), map[string]string{".git/keep": ""}
	for name, document := range documents {
		files[".claude/skills/f-"+name+"/SKILL.md"] = document
	}
	testenv.WriteFiles(t, project, files)
	listed := map[string]string{}
	for entry := range strings.SplitSeq(runClaude(t, project, t.TempDir(), "hello").Requests[0].Text, "\n- ") {
		if name, text, _ := strings.Cut(entry, ": "); strings.HasPrefix(name, "f-") {
			name, _, _ = strings.Cut(name, " (") // a name unlike the folder's follows it
			listed[name[2:]] = html.UnescapeString(text)
		}
	}
	return listed
}

func TestDocumentsAreReadAsClaudeCodeReadsThem(t *testing.T) {
	forms := frontmatterForms()
	listed := listedByClaude(t, forms)
	for name, form := range forms {
		document := skill.ParseDocument([]byte(form))
		ours := listing.Entry{Description: document.Text("description"), WhenToUse: document.Text("when_to_use")}.Text()
		theirs := listed[name]
		switch misread := slices.ContainsFunc(document.Problems, func(p skill.Problem) bool { return p.Effect == skill.Misread }); {
		case document.Bool("disable-model-invocation"):
			ours = ""
		case misread || ours == "":
			// Without a description it lists the first line of what it takes for the body.
			if slices.Contains([]string{"BODY", "---", "----", "<!-- draft -->", `after"`}, theirs) || strings.ContainsRune(theirs, '\ufffd') {
				continue
			}
			ours = "(dropped)"
		}
		if ours != theirs {
			t.Errorf("%s: we read %q, and Claude Code %q; problems: %v", name, ours, theirs, document.Problems)
		}
	}
}

func TestCheckRaisesNoFalseErrorOnPublishedSkills(t *testing.T) {
	result := newUser(t).try("skillpm", "check", filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "repos"), "--json")
	skills := decode[struct {
		Skills []struct {
			Dir      string
			Findings []check.Finding
		}
	}](t, result).Skills
	if len(skills) < 100 {
		t.Fatalf("checked only %d skills", len(skills))
	}
	for _, checked := range skills {
		err := check.Err(checked.Findings)
		if err == nil {
			continue
		}
		// An error is true if the repair changes what Claude Code shows the model.
		tree, collectErr := skill.CollectDir(checked.Dir)
		must(t, collectErr)
		original, _ := tree.ReadFile(skill.DocumentFile)
		repairs, _ := check.Fix(tree)
		if len(repairs) != 1 {
			t.Fatalf("%s: %v", checked.Dir, err)
		}
		listed := listedByClaude(t, map[string]string{"before": string(original), "after": string(repairs[0].Data)})
		if listed["before"] == listed["after"] {
			t.Errorf("%s: %v", checked.Dir, err)
		}
	}
}

func TestClaudeCodeReadsWhatFixRepaired(t *testing.T) {
	u, forms := newUser(t), frontmatterForms()
	for name, form := range forms {
		testenv.WriteFiles(t, u.Dir, map[string]string{name + "/SKILL.md": form})
	}
	u.try("skillpm", "check", "--fix")
	repaired := map[string]string{}
	for name, form := range forms {
		data, err := os.ReadFile(filepath.Join(u.Dir, name, "SKILL.md"))
		if must(t, err); string(data) != form {
			repaired[name] = string(data)
		}
	}
	if len(repaired) < 30 {
		t.Fatalf("only %d forms were repaired", len(repaired))
	}
	for name, listed := range listedByClaude(t, repaired) {
		document := skill.ParseDocument([]byte(repaired[name]))
		if want := (listing.Entry{Description: document.Text("description")}).Text(); listed != want || len(document.Problems) > 0 {
			t.Errorf("%s became %q, which Claude Code reads as %q", name, repaired[name], listed)
		}
	}
}
