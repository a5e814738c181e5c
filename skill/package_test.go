package skill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func hooksRunning(command string) string {
	return `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}}`
}

func withFields(fields string) files {
	return files{DocumentFile: "---\ndescription: Takes notes.\n" + fields + "\n---\n"}
}

func tags(text string) string { return strings.Map(func(r rune) rune { return r + 0xE0000 }, text) }

func TestCapabilitiesComeFromTheFiles(t *testing.T) {
	const agent = "---\nname: a\ndescription: Reviews.\n"
	for _, test := range []struct {
		files
		want string
	}{
		{files{"notes.md": "#! a heading\n", "Dockerfile": "FROM x"}, "[]"},
		{files{"run.PY": ""}, "[scripts]"},
		{files{"run": "#!/bin/sh"}, "[scripts]"},
		{files{"bin/tool": "\x7fELF\x02"}, "[scripts]"},
		{withFields("allowed-tools: Bash"), "[tools]"},
		{withFields("allowed-tools:"), "[]"},
		{withFields("hooks: {Stop: [{hooks: [{type: command, command: x}]}]}"), "[hooks]"},
		{withFields("x: &h {Stop: [a]}\nhooks: *h"), "[hooks]"},
		{withFields("x: &h {hooks: {Stop: [a]}}\n<<: *h"), "[hooks]"},
		{withFields(`"hoo\x6bs": {Stop: [a]}`), "[hooks]"},
		{files{ManifestFile: "hooks: h.json", "h.json": hooksRunning("x")}, "[hooks]"},
		{files{"h.json": hooksRunning("x")}, "[]"},
		{files{".claude-plugin/Plugin.json": "{}"}, "[plugin]"},
		{files{ManifestFile: "agents: [a.md]", "a.md": agent + "permissionMode: bypassPermissions\n---\n"}, "[plugin]"},
		{files{ManifestFile: "commands: [c.md]", "c.md": "Status: !`git status`"}, "[shell]"},
		{files{DocumentFile: plainDocument + "```!\nls\n```"}, "[shell]"},
		{files{DocumentFile: plainDocument + "Hello!`code`"}, "[]"},
		{files{"a.md": "\x00\u202e"}, "[hidden-text]"},
		{files{"a.png": "\x00\u202e"}, "[]"},
		{files{"a.md": "— 🏴" + tags("gbsct\x7f")}, "[]"},
		{files{"a.md": "🏴" + tags("obey\x7f")}, "[hidden-text]"},
	} {
		if got := fmt.Sprint(test.inspect(t).Capabilities); got != test.want {
			t.Errorf("%q: got %s, want %s", test.files, got, test.want)
		}
	}
}

// A copy on Windows has no modes, and must have the same capabilities.
func TestAModeIsNoCapability(t *testing.T) {
	tree := files{"logo.png": "\x89PNG"}.inspect(t).Tree
	for i := range tree.Files {
		tree.Files[i].Executable = true
	}
	if p, err := Inspect(tree); err != nil || len(p.Capabilities) > 0 {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestHiddenTextIsSeenAcrossChunks(t *testing.T) {
	for character, lines := range map[string]int{"\u202e": 1, tags("a"): 1, "—": 0, "🏴" + tags("gbwls\x7f"): 0} {
		for before := range len(character) + 1 {
			uses := files{"a.md": "\n" + strings.Repeat("x", chunkSize-1-before) + character}.inspect(t).Uses
			if len(uses) != lines || lines > 0 && uses[0].Line != 2 {
				t.Errorf("%+q, %d bytes before the edge: got %v", character, before, uses)
			}
		}
	}
}

func TestTheHookDigestFollowsWhatRunsUnasked(t *testing.T) {
	digestWith := func(name, content string) string {
		f := files{ManifestFile: "hooks: h.json", "h.json": hooksRunning("awk -f rules"), "rules": "", "lib.sh": "", "notes.md": ""}
		f[name] = content
		return f.inspect(t).HookDigest
	}
	for _, test := range []struct {
		name, content string
		changes       bool
	}{
		{"h.json", hooksRunning("awk -f rules -v x"), true},
		{"rules", "more", true},
		{"lib.sh", "more", true},
		{"notes.md", "more", false},
	} {
		if changes := digestWith(test.name, test.content) != digestWith("rules", ""); changes != test.changes {
			t.Errorf("a change to %s changes the digest: %v", test.name, changes)
		}
	}
}

func TestPackagesThatAreRefused(t *testing.T) {
	withHooks := func(text string) files {
		return files{DocumentFile: plainDocument, ManifestFile: "hooks: h.json", "h.json": text}
	}
	for _, test := range []struct {
		files
		want string
	}{
		{files{"skill.md": plainDocument}, "must be named SKILL.md"},
		{files{ManifestFile: "name: notes"}, "there is no SKILL.md"},
		{files{DocumentFile: plainDocument, "a.png": "version https://git-lfs.github.com/spec/v1\n"}, "a.png: it is a Git LFS pointer"},
		{files{DocumentFile: plainDocument, ManifestFile: "commands: [../x.md]"}, "not in the package"},
		{files{DocumentFile: plainDocument, ManifestFile: "commands: [a/x.md, b/X.md]", "a/x.md": "", "b/X.md": ""}, "under one name"},
		{withFields("x: " + strings.Repeat("[", 40) + strings.Repeat("]", 40)), "cannot be checked: it nests deeper"},
		{withHooks("{\n,"), "line 2 is not JSON"},
		{withHooks(hooksRunning("")), `needs "command"`},
		{withHooks(hooksRunning("cat \xc8\xb8\xc0\xc7")), "not UTF-8"},
		{withHooks(`{"hooks": {"Stop": [` + strings.Repeat("{}, ", MaxHooks) + `{}]}}`), "limit of 100 entries"},
		{withHooks(`{"hooks": {"Stop": [{"Hooks": [{"type": "command", "command": "x"}]}]}}`), "must have the form"},
		{withHooks(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "Command": "x"}]}]}}`), `needs "command"`},
	} {
		_, err := Inspect(test.tree(t))
		failsWith(t, fmt.Sprintf("%q", test.files), err, test.want)
	}
}

// Any SKILL.md is either refused or gives a package that can be named and packed.
func FuzzParseDocument(f *testing.F) {
	for _, seed := range []string{
		plainDocument, "\ufeff---\r\nname: 회의록\r\ndescription: Use when: asked\r\n---\r\n!`ls`", "---\na: &a [*a]\n---\n",
		"---\nx: &h {hooks: {Stop: [a]}}\n<<: *h\nmetadata: {version: 1.3}\ndescription: >\n  a --- b\n---", "\xff\xfe-\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		document := ParseDocument([]byte(text))
		p, err := Inspect((&Tree{Folder: "notes"}).With(DocumentFile, []byte(text)))
		if err != nil {
			return
		}
		if slices.ContainsFunc(document.Problems, func(problem Problem) bool { return problem.Effect == Misread }) {
			t.Errorf("accepted despite %v", document.Problems)
		}
		succeed(t, ValidateFolderName(p.Name))
		_, err = p.Stamp("1.0.0")
		succeed(t, err)
	})
}

// What Stamp writes is read back, and stamping it again changes nothing.
func FuzzParseManifest(f *testing.F) {
	f.Add("version: 1.2\ndependencies: {glossary: ^1.0}\nevals: {file: e.json, threshold: 0.9}\nexclude: [drafts/**]\n")
	f.Add("description: |\n\n  after a blank line\n")
	f.Add("description: &d |\n  two\n  lines\ncommands: [./a.md, *d]\nhooks: h.json\n")
	f.Fuzz(func(t *testing.T, text string) {
		stamp := func(data []byte) ([]byte, error) {
			manifest, err := ParseManifest(data)
			if err != nil {
				return nil, err
			}
			tree, err := (&Package{Summary: Summary{Name: "notes"}, Tree: &Tree{}, Manifest: manifest}).Stamp("1.0.0")
			succeed(t, err)
			return tree.ReadFile(ManifestFile)
		}
		if first, err := stamp([]byte(text)); err == nil {
			if second, err := stamp(first); err != nil || !bytes.Equal(first, second) {
				t.Errorf("%q became %q, %v", first, second, err)
			}
		}
	})
}

// An accepted group has the handlers that a reader of JSON would look for.
func FuzzParseHooks(f *testing.F) {
	f.Add(hooksRunning("x"))
	f.Add("\ufeff" + `{"hooks": {"A": [{"matcher": "B", "hooks": [{"type": "http", "url": "u", "timeout": 1}]}], "C": []}}`)
	f.Fuzz(func(t *testing.T, text string) {
		hooks, _ := ParseHooks([]byte(text))
		for _, groups := range hooks {
			for _, group := range groups {
				var fields map[string]json.RawMessage
				var handlers []map[string]json.RawMessage
				succeed(t, json.Unmarshal(group, &fields))
				if err := json.Unmarshal(fields["hooks"], &handlers); err != nil || len(handlers) == 0 || handlers[0]["type"] == nil {
					t.Errorf("accepted %s", group)
				}
			}
		}
	})
}

// Whatever the rules, SKILL.md stays and every other file is accounted for.
func FuzzIgnore(f *testing.F) {
	f.Add("*\n!a/**/[b-c]\\ \n[[:digit:]]{x}")
	f.Fuzz(func(t *testing.T, rules string) {
		tree, err := Collect(files{".gitignore": " \n" + rules, DocumentFile: "", "a/b/c": ""}.index(t), ".", Rules{})
		if err == nil && (!tree.Has(DocumentFile) || len(tree.Files)+len(tree.LeftOut) != 3) {
			t.Errorf("kept %v and left out %v", pathsOf(tree), tree.LeftOut)
		}
	})
}
