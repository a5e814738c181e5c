package check_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
)

// treeOf takes paths and contents in turn.
func treeOf(files ...string) *skill.Tree {
	tree := &skill.Tree{Folder: "notes", LeftOut: []skill.Omission{{Path: "evals", Reason: "the author's evals"}}}
	for pair := range slices.Chunk(files, 2) {
		tree = tree.With(pair[0], []byte(pair[1]))
	}
	return tree
}

func front(lines string) string { return "---\nname: notes\n" + lines + "\n---\nBody\n" }
func crlf(text string) string   { return strings.ReplaceAll(text, "\n", "\r\n") }

const good = "---\nname: notes\ndescription: Takes notes.\n---\n"

func Example() {
	tree := (&skill.Tree{}).With("SKILL.md", []byte("---\nname: notes\ndescription: Fixes issue #12\n---\n"))
	findings, _ := check.Run(tree)
	repairs, _ := check.Fix(tree)
	fmt.Printf("%s\n%s", findings[0], repairs[0].Data)
	// Output:
	// SKILL.md:3: " #" starts a comment, which cuts description short
	// ---
	// name: notes
	// description: "Fixes issue #12"
	// ---
}

func TestRules(t *testing.T) {
	document := func(text string) []string { return []string{"SKILL.md", text} }
	for _, test := range []struct {
		files []string
		want  string
	}{
		{document(good), ""},
		{document("\ufeff" + crlf(good)), ""},
		{document(front("description: " + strings.Repeat("가", 1024))), ""},
		{document(front("description: " + strings.Repeat("가", 1025))), "error long-description:3"},
		{document(front("description: [TODO]")), "error no-description:3"},
		{document(front("description: !important notes")), "error swallowed-word:3"},
		{document(front("description: Notes. # reword")), "warning comment-in-value:3"},
		{document(front("description: a\ndescription: b")), "error duplicate-key:4"},
		{document(front("description: a\nmetadata: {a: [b]}")), "warning metadata-shape:4"},
		{document(front("description: a\ndisable_model_invocation: true")), "warning unknown-key:4, note claude-ai:4"},
		{document(front("description: a\ndisable-model-invocation: y")), "warning not-boolean:4, note claude-ai:4"},
		{document(front("description: a\nwhen_to_use: " + strings.Repeat("x", 1536))), "warning long-listing:4, note claude-ai:4"},
		{document("---\ndescription: a\n---\n"), "error no-name:1"},
		{document("---\nname: 회의록\ndescription: a\n---\n"), "error invalid-name:2"},
		{document("---\nname: synced\ndescription: a\n---\n"), "error invalid-name:2, warning name-unlike-folder:2"},
		{document(strings.ReplaceAll(good, "\n", "\r")), "error cr-alone:1"},
		{document("# Notes\n"), "error no-frontmatter:1"},
		{document(good + "caf\xe9\n"), "error not-utf-8:5"},
		{[]string{"skill.md", good}, "error document-name:0"},
		{[]string{"README.md", good}, "error no-document:0"},
		{[]string{"skillpm.yaml", "{name: go, description: Goes., commands: [go.md]}", "go.md", "Just go."}, ""},
		{[]string{"SKILL.md", good, "skillpm.yaml", "commands: [go.md]"}, "error invalid-package:0"},
		{[]string{"SKILL.md", good, "회의.md", ""}, "warning claude-ai:0"},

		{document(good + "Run /Users/mina/bin/x\nor C:\\Users\\민아\\x\nor ~/.claude/skills/notes/x"), "warning home-path:5, warning home-path:6, warning home-path:7"},
		{document(good + "See /home/user/x, https://a.example/home/page/ and ~/.claude/skills/other/x"), ""},
		{document(good + "[a](../shared/a.md) and ${CLAUDE_PLUGIN_ROOT}/x"), "warning plugin-root:5, warning outside-reference:5"},
		{document(good + "[a](a.md)\n`scripts/b.py`\n${CLAUDE_SKILL_DIR}/c.sh"), "warning dangling-reference:5, warning dangling-reference:6, warning dangling-reference:7"},
		{document(good + "[a](url) [b](https://x.example/b.md) [c](#c) `[d](d.md)`\n````\n```\n[e](e.md)\n```\n````"), ""},
		{document(good + "```code``` in a line opens no block\n[a](a.md)"), "warning dangling-reference:6"},
		{[]string{"SKILL.md", good + "[a](docs/my%20file.md#top) [b](docs/)", "docs/my file.md", ""}, ""},
		{[]string{"SKILL.md", good + "[a](../glossary/a.md)", "skillpm.yaml", "dependencies: {glossary: ^1}"}, ""},
		{[]string{"SKILL.md", good, "a.sh", "ls\r\n", "b.py", "#!/usr/bin/python\r\n", "c.py", "pass\r\n", "d.cmd", "dir\r\n"}, "error script-crlf:1, warning script-crlf:1"},

		{[]string{"SKILL.md", good, ".gitignore", "*.log\na\x00\r\x00\n\x00"}, "error garbled-ignore:2"},
		{[]string{"SKILL.md", good, "d/.gitignore", "# \xba\xf1\n\xba\xf1.txt\n"}, "error garbled-ignore:2"},
		{[]string{"SKILL.md", good, ".gitignore", "a\rb\r"}, "error garbled-ignore:1"},
		{[]string{"SKILL.md", good, ".gitignore", "Icon[\r]\r\n비밀\n", "d/.gitignore", "\xff\xfea\x00\n\x00"}, ""},
		{[]string{"SKILL.md", good, "skillpm.yaml", `exclude: ['drafts\**', 'drafts\', '\[a\].md']`}, "error exclude-backslash:0, error exclude-backslash:0"},
	} {
		findings, err := check.Run(treeOf(test.files...))
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Severity, f.Rule, f.Line))
		}
		if err != nil || strings.Join(got, ", ") != test.want || (check.Err(findings) != nil) != strings.Contains(test.want, "error") {
			t.Errorf("%.200q\n got %v, %v\nwant %s", test.files, got, err, test.want)
		}
	}
}

func fixed(t testing.TB, document string) string {
	repairs, err := check.Fix(treeOf("SKILL.md", document))
	if err != nil {
		t.Fatal(err)
	}
	if len(repairs) == 0 {
		return document
	}
	return string(repairs[0].Data)
}

func TestFixChangesOnlyWhatIsWrong(t *testing.T) {
	inKorean := front("description: 회의록을 작성합니다")
	cp949, _ := korean.EUCKR.NewEncoder().String(inKorean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(inKorean))
	pairs := [][2]string{
		{front("description: Use when: asked\n작성자: 민아"), front("description: \"Use when: asked\"\n작성자: 민아")},
		{cp949, inKorean},
		{utf16, crlf(inKorean)},
		{"\n  " + good, good},
		{"-" + good, good},
		{strings.TrimSuffix(good, "---\n") + "\n# Notes\n", good + "\n# Notes\n"},
		{"\ufeff" + crlf(front("description: Use when: asked")), "\ufeff" + crlf(front(`description: "Use when: asked"`))},
		{crlf(front("description: a\nargument-hint: [a] [b]")), crlf(front("description: a\nargument-hint: \"[a] [b]\""))},
	}
	for _, lines := range [][2]string{
		{"# why\ndescription: Use when: asked\n\n# kept\nlicense:   MIT # too", "# why\ndescription: \"Use when: asked\"\n\n# kept\nlicense:   MIT # too"},
		{"description: Use when: asked\n  or told", `description: "Use when: asked or told"`},
		{"description: Takes notes.\nOften.", `description: "Takes notes. Often."`},
		{"description: \"Takes notes.\nOften.\"", `description: "Takes notes. Often."`},
		{`description: "Notes" and more`, `description: "\"Notes\" and more"`},
		{`description: "this" or "that"`, `description: "\"this\" or \"that\""`},
		{`description: "Say "notes" now"`, `description: "Say \"notes\" now"`},
		{`description: 'It's for notes'`, `description: "It's for notes"`},
		{`description: "Matches \d+"`, `description: "Matches \\d+"`},
		{`description: "Hi \ud83d\ude00"`, `description: "Hi 😀"`},
		{"description: Before --- after\nlicense: MIT", "description: \"Before -\\x2d- after\"\nlicense: MIT"},
		{"description: |\nOne.\n\n\tTwo.\nlicense: MIT", "description: |\n  One.\n\n  Two.\nlicense: MIT"},
		{"description:Takes notes.", "description: Takes notes."},
		{" description: Takes notes.", "description: Takes notes."},
		{"description: a\nmetadata:\n\tnote: b: c", "description: a\nmetadata:\n  note: \"b: c\""},
	} {
		pairs = append(pairs, [2]string{front(lines[0]), front(lines[1])})
	}
	for _, pair := range pairs {
		if got := fixed(t, pair[0]); got != pair[1] {
			t.Errorf("%q\n got %q\nwant %q", pair[0], got, pair[1])
		}
		before, _ := check.Run(treeOf("SKILL.md", pair[0]))
		after, _ := check.Run(treeOf("SKILL.md", pair[1]))
		if len(before) == 0 || !before[0].Fixable || check.Err(after) != nil {
			t.Errorf("%q: found %+v, and after the fix %v", pair[0], before, after)
		}
	}
}

func TestFixDoesNotGuess(t *testing.T) {
	chinese, _ := simplifiedchinese.GBK.NewEncoder().String(front("description: 整理会议记录并生成摘要"))
	for _, document := range []string{
		chinese,
		front("description: Use when: asked\nwhen to use: always"),
		front("description: It\x92s Bob\x92s"),
		front("description: a\ndescription: b"),
		front("description: Notes. # reword"),
		front("description: |\nTakes notes.\nTriggers: minutes"),
		front("description: a\nallowed-tools: [Read,\n  \"Grep]"),
		"---\nname: notes\n\ndescription: a\n\nBody\n",
		"---\nname: notes\ndescription: a\n\n# Notes\n\nProse: here\nand here.\n\n---\n\nMore.\n",
	} {
		if got := fixed(t, document); got != document {
			t.Errorf("%q became %q", document, got)
		}
	}
}

func TestSetDescriptionKeepsTheRest(t *testing.T) {
	const before, after = "\ufeff---\r\n# why\r\nname:  notes\r\n", "\r\n\r\n# kept\r\nlicense: MIT\r\n---\r\nBody\n---\n"
	rapid.Check(t, func(t *rapid.T) {
		description := strings.TrimSpace(rapid.StringOfN(rapid.RuneFrom([]rune("a가 -:#\"'\\[&!|\n")), 1, 12, -1).Draw(t, "description")) + "."
		changed, err := check.SetDescription([]byte(before+"description: >\r\n  Old\r\n\r\n  text."+after), description)
		document := skill.ParseDocument(changed)
		if err != nil || document.Text("description") != description || len(document.Problems) > 0 ||
			!bytes.HasPrefix(changed, []byte(before)) || !bytes.HasSuffix(changed, []byte(after)) {
			t.Fatalf("got %q, %v", changed, err)
		}
	})
}

func FuzzFix(f *testing.F) {
	for _, seed := range []string{good, "\n" + good, front("description: a: b\n c"), front("description: |\n\ta"), "---\nname:\n", "\xff\xfe-\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		if got := fixed(t, document); len(skill.ParseDocument([]byte(document)).Problems) == 0 && got != document {
			t.Errorf("a sound document became %q", got)
		}
	})
}
