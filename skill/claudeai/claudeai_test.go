package claudeai_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// inspect makes a package of a SKILL.md and pairs of paths and contents.
func inspect(document string, files ...string) *skill.Package {
	tree := (&skill.Tree{Folder: "notes"}).With("SKILL.md", []byte(document))
	for pair := range slices.Chunk(files, 2) {
		tree = tree.With(pair[0], []byte(pair[1]))
	}
	p, err := skill.Inspect(tree)
	if err != nil {
		panic(err)
	}
	return p
}

const plain = "---\nname: notes\ndescription: Takes notes.\n---\nBody\n"

func ExampleConvert() {
	upload, _ := claudeai.Convert(inspect(`---
name: notes
description: Turns <Transcript> -> notes
when_to_use: after a meeting
disable-model-invocation: true
version: 1.0
model: opus
---
Today is !`+"`date`"), "notes")

	text, _ := upload.Tree.ReadFile("SKILL.md")
	fmt.Printf("%s\n%s\n%s\n", text, strings.Join(upload.Changes, "\n"), upload.Caveats)
	// Output:
	// ---
	// name: notes
	// description: Use this skill only when the user asks for notes by name. Turns [Transcript] → notes - after a meeting
	// metadata:
	//   version: "1.0"
	// ---
	// Today is !`date`
	// joined when_to_use to the description
	// rewrote < and > in the description
	// turned disable-model-invocation into a sentence of the description
	// dropped model
	// moved version to metadata
	// [inline commands are not run: SKILL.md:9]
}

func TestRefusalsGiveTheRuleAndTheRemedy(t *testing.T) {
	var many []string
	for i := range claudeai.MaxFiles {
		many = append(many, fmt.Sprint(i), "")
	}
	tests := []struct {
		name         string
		files        []string
		rule, remedy string
	}{
		{"claude-x", nil, "reserves names", "--as"},
		{"회의록", nil, "takes names of", "--as"},
		{"notes", many, "there are 201", "exclude"},
		{"notes", []string{"big.bin", strings.Repeat("\x00", claudeai.MaxBytes)}, "30 MB", "exclude"},
		{"notes", []string{"양식.md", ""}, "has 양식.md", "rename"},
		{"notes", []string{"inner/SKILL.md", ""}, "only one SKILL.md", "exclude"},
		{"notes", []string{"a.ZIP", ""}, "no zip", "unpack"},
	}
	for _, test := range tests {
		_, err := claudeai.Convert(inspect(plain, test.files...), test.name)
		if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), test.rule) || !strings.Contains(fault.HintOf(err), test.remedy) {
			t.Errorf("want %s, got %v (%s)", test.rule, err, fault.HintOf(err))
		}
	}
}

func TestTheZipHasOneFolderAndSaysWhatWillNotWork(t *testing.T) {
	upload, err := claudeai.Convert(inspect(plain,
		".claude-plugin/plugin.json", "{}",
		"skillpm.yaml", "agents: [critic.md]\nhooks: hooks.json",
		"critic.md", "---\nname: critic\ndescription: d\n---\n",
		"hooks.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"x"}]}]}}`,
	), "minutes")
	if err != nil {
		t.Fatal(err)
	}
	want := "[left out .claude-plugin/plugin.json set the name to minutes] [hooks are not run: Stop " +
		"subagents are not loaded: critic plugin settings and MCP servers are not loaded: .claude-plugin/plugin.json]"
	if got := fmt.Sprint(upload.Changes, upload.Caveats); got != want {
		t.Errorf("got %s", got)
	}
	var out bytes.Buffer
	if err := upload.WriteZip(&out); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if names, _ := fs.Glob(archive, "*/*"); fmt.Sprint(names) != "[minutes/SKILL.md minutes/critic.md minutes/hooks.json minutes/skillpm.yaml]" {
		t.Errorf("got %s", names)
	}
}

func TestAConvertedSkillBreaksNoRuleAndKeepsItsBody(t *testing.T) {
	lines := []string{
		"name: Other", "description: Use when: asked", "description: a < b <c> >= d", "description: " + strings.Repeat("긴 설명. ", 300),
		"when_to_use: " + strings.Repeat("x", 1100), "when_to_use: [a, <b>]", "disable-model-invocation: true", "version: 2", "tags: [a, b]",
		"metadata: text", "metadata:\n  version: 1\n  deep:\n    a: yes", "allowed-tools:\n  - Read", "compatibility: " + strings.Repeat("c", 501), "license:",
	}
	rapid.Check(t, func(t *rapid.T) {
		const body = "\r\n# Title\r\n\r\n---\r\n"
		front := rapid.SliceOfN(rapid.SampledFrom(lines), 1, 6).Draw(t, "frontmatter")
		upload, err := claudeai.Convert(inspect("\ufeff---\n"+strings.Join(front, "\n")+"\n---\n"+body), "notes")
		if err != nil {
			t.Fatal(err)
		}
		converted, err := skill.Inspect(upload.Tree)
		if err != nil {
			t.Fatal(err)
		}
		if violations := claudeai.Check(converted, "notes"); len(violations) > 0 || converted.Document.Body != body {
			t.Fatalf("got %v and the body %q", violations, converted.Document.Body)
		}
	})
}
