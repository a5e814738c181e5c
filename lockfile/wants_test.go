package lockfile_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/lockfile"
)

type (
	want  = lockfile.Want
	wants = lockfile.Wants
)

const teamFile = `# Our skills.
registry: ghcr.io/acme/skills     # for bare names
agents: [claude-code, codex]      # default: claude-code
map: true

skills:
    # Meetings
    회의록:   'ghcr.io/acme/skills/meeting-notes@^1.2'   # pinned by the docs team
    pdf: anthropics/skills/skills/pdf#main

    review: {source: "git@git.acme.com:ai/skills.git#main", path: ./skills/review/}
    format-on-save:
        source: ghcr.io/acme/skills/format-on-save@~2.0
        allow:
        - hooks   # agreed in review
# The end.
`

func parseWants(text string) *wants { return must(lockfile.ParseWants("skills.yaml", []byte(text))) }

func TestWantsAreRead(t *testing.T) {
	got := parseWants(teamFile)
	expected := &wants{Registry: "ghcr.io/acme/skills", Agents: []string{"claude-code", "codex"}, Map: true, Skills: map[string]want{
		"회의록":            {Source: "ghcr.io/acme/skills/meeting-notes@^1.2"},
		"pdf":            {Source: "anthropics/skills/skills/pdf#main"},
		"review":         {Source: "git@git.acme.com:ai/skills.git#main", Path: "skills/review"},
		"format-on-save": {Source: "ghcr.io/acme/skills/format-on-save@~2.0", Allow: []string{"hooks"}},
	}}
	if !got.Equal(expected) {
		t.Errorf("got %+v", got)
	}
	if source := parseWants("skills:\n  pdf: owner/repo #main\n").Skills["pdf"].Source; source != "owner/repo" {
		t.Errorf("a comment became part of the source %q", source)
	}
}

func TestEditsTouchOnlyTheirOwnText(t *testing.T) {
	_, lastSkill, _ := strings.Cut(teamFile, "format-on-save:")
	for name, c := range map[string]struct {
		edit     func(*wants)
		old, new string
	}{
		"nothing":      {func(w *wants) { w.Set("review", w.Skills["review"]) }, "", ""},
		"quotes stay":  {func(w *wants) { w.Set("회의록", want{Source: "notes@^2"}) }, "'ghcr.io/acme/skills/meeting-notes@^1.2'", "'notes@^2'"},
		"add":          {func(w *wants) { w.Set("a", want{Source: "o/r#v1"}) }, "# The end", "    a: o/r#v1\n# The end"},
		"delete":       {func(w *wants) { w.Delete("pdf") }, "    pdf: anthropics/skills/skills/pdf#main\n", ""},
		"delete block": {func(w *wants) { w.Delete("format-on-save") }, "    format-on-save:" + lastSkill, "# The end.\n"},
		"gain a field": {func(w *wants) { w.Set("pdf", want{Source: "o/r", Allow: []string{"hooks"}}) }, "anthropics/skills/skills/pdf#main", "{source: o/r, allow: [hooks]}"},
		"lose a field": {func(w *wants) { w.Set("review", want{Source: w.Skills["review"].Source}) }, ", path: ./skills/review/", ""},
		"grow a list": {func(w *wants) {
			w.Set("format-on-save", want{Source: w.Skills["format-on-save"].Source, Allow: []string{"hooks", "plugin"}})
		}, "# The end", "        - plugin\n# The end"},
		"agents": {func(w *wants) { w.SetAgents([]string{"codex", "amp"}) }, "[claude-code, codex]", "[codex, amp]"},
		"map":    {func(w *wants) { w.SetMap(false) }, "map: true", "map: false"},
	} {
		for style, save := range map[string]func(string) string{
			"LF":               func(text string) string { return text },
			"BOM and CRLF":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		} {
			w := parseWants(save(teamFile))
			c.edit(w)
			if diff := cmp.Diff(save(strings.Replace(teamFile, c.old, c.new, 1)), string(must(w.Marshal()))); diff != "" {
				t.Errorf("%s, %s:\n%s", name, style, diff)
			}
		}
	}
}

func TestNewKeysFindTheirPlace(t *testing.T) {
	for before, after := range map[string]string{
		"":                                     "# The skills wanted here. Edit this file, then run `skillpm install`.\nmap: true\nskills:\n  b: ./b\n",
		"# mine\n":                             "# mine\nmap: true\nskills:\n  b: ./b\n",
		"map: no\n":                            "map: true\nskills:\n  b: ./b\n",
		"skills: {} # none\nmap:\n":            "skills: # none\n  b: ./b\nmap: true\n",
		"skills:\n  # x: ./x\n":                "map: true\nskills:\n  # x: ./x\n  b: ./b\n",
		"skills:\n  a: ./a\n  # c\n  c: ./c":   "map: true\nskills:\n  a: ./a\n  b: ./b\n  # c\n  c: ./c",
		"skills:\n  # c\n  c: ./c\n":           "map: true\nskills:\n  b: ./b\n  # c\n  c: ./c\n",
		"skills:\n  c: ./c\n  a: >-\n   ./a\n": "map: true\nskills:\n  c: ./c\n  a: >-\n   ./a\n  b: ./b\n",
		`{"skills": {"a": "./a"}}`:             `{"skills": {"a": "./a", b: ./b}, map: true}`,
	} {
		w := parseWants(before)
		w.Set("b", want{Source: "./b"})
		w.SetMap(true)
		if diff := cmp.Diff(after, string(must(w.Marshal()))); diff != "" {
			t.Errorf("%q:\n%s", before, diff)
		}
	}
}

func layouts() []string {
	return []string{
		teamFile,
		"",
		"---\n# top\nskills: ~\nagents:\n  # first\n  - codex\n  - amp\n...\n",
		"{}\n",
		"# top\n{skills: {a: ./a, pdf: {source: ./b, allow: [hooks, plugin,]}}, agents: codex}",
		"skills: {\n  # first\n  a: ./a,\n  # second\n  b: './b',\n}\nregistry:\n",
		"  skills:\n    a:\n      ./my\n      folder\n    b:\n      path: x\n      allow: hooks\n      source: \"./\\\"b\"\n",
	}
}

func TestAnyEditsOfAnyLayoutReadBackAndKeepComments(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "pdf", "review", "format-on-save", "회의록", "null", "12"})
	subset := func(of ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfDistinct(rapid.SampledFrom(of), rapid.ID)
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range layouts() {
			w := parseWants(text)
			for _, name := range rapid.SliceOfN(names, 0, 4).Draw(t, "deleted") {
				w.Delete(name)
			}
			for _, name := range rapid.SliceOfN(names, 0, 3).Draw(t, "set") {
				w.Set(name, want{
					Source: rapid.StringMatching(`[a.@#'"{][a-c #@:,'"\\?\]가]{0,6}`).Draw(t, "source"),
					Path:   rapid.SampledFrom([]string{"", "x", "a b/c"}).Draw(t, "path"),
					Allow:  subset("hooks", "plugin", "shell").Draw(t, "allow"),
				})
			}
			w.SetAgents(subset("claude-code", "codex", "amp").Draw(t, "agents"))
			w.SetMap(rapid.Bool().Draw(t, "map"))
			written, err := w.Marshal()
			if err != nil || !parseWants(string(written)).Equal(w) {
				t.Fatalf("%v\n%s\nbecame\n%s", err, text, written)
			}
			for line := range strings.Lines(text) {
				if comment := strings.TrimSpace(line); strings.HasPrefix(comment, "#") && !strings.Contains(string(written), comment) {
					t.Fatalf("%q was lost:\n%s", comment, written)
				}
			}
		}
	})
}

func TestADecomposedNameIsTheSameSkill(t *testing.T) {
	const line = "skills:\n  \u1112\u1161\u11ab: "
	w := parseWants(line + "./a\n")
	w.Set("한", lockfile.Want{Source: "./b"})
	if got := string(must(w.Marshal())); got != line+"./b\n" {
		t.Errorf("got %+q", got)
	}
}

func TestWantsErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"skill:\n  a: ./a\n":                        `skills.yaml:1: unknown key "skill"; the keys here are registry, agents, map, skills`,
		"skills:\n  - a\n":                          `skills.yaml:2: "key: value" lines are needed`,
		"skills:\n  a:\n":                           "skills.yaml:2: a: it has no source",
		"skills:\n  a: ./a\n  a: ./b\n":             `skills.yaml:3: the key "a" is also on line 2`,
		"skills:\n  a: ./a\n  A: ./b\n":             "differ only by case",
		"skills:\n  ../a: ./a\n":                    `skills.yaml:2: "../a"`,
		"skills:\n  a: {source: x, path: ../y}\n":   "not a folder inside the source",
		"skills:\n  a: {source: x, ref: y}\n":       `unknown key "ref"`,
		"skills:\n  a: --upload-pack=x\n":           `starts with "-"`,
		"skills:\n  a: https://u:p@example.com/x\n": "a: source holds a password",
		"skills:\n  a: &s ./a\n  b: *s\n":           "anchors",
		"skills:\n\ta: ./a\n":                       "skills.yaml:2: a tab",
		"map: sometimes\n":                          "skills.yaml:1: true or false",
		"\nagents: [a, '']\n":                       `skills.yaml:2: agent "" is empty`,
	} {
		_, err := lockfile.ParseWants("skills.yaml", []byte(text))
		wantError(t, err, cause, "correct skills.yaml")
	}
}

func TestMarshalRefusesRatherThanMangles(t *testing.T) {
	w := parseWants("skills:\n  a: ./a\n")
	w.Set("b", want{Source: "./b\n  c: ./c"})
	_, err := w.Marshal()
	wantError(t, err, "b: source", "control character")

	w = parseWants("agents:\n  -\n    codex\n")
	w.SetAgents([]string{"amp"})
	_, err = w.Marshal()
	wantError(t, err, "cannot change skills.yaml")
}

func FuzzParseWants(f *testing.F) {
	for _, text := range layouts() {
		f.Add([]byte(text))
	}
	f.Add([]byte("skills:\n<<<<<<< a\n  a: ./a # x\n||||||| b\n=======\n  a: ./a # y\n  b: ./b\n>>>>>>> c\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := lockfile.ParseWants("skills.yaml", data)
		if err != nil {
			return
		}
		for i, name := range slices.Sorted(maps.Keys(w.Skills)) {
			if w.Delete(name); i%2 == 0 {
				w.Set(name, want{Source: "o/r#main", Allow: []string{"hooks"}})
			}
		}
		w.Set("added", want{Source: "./added"})
		w.SetAgents([]string{"codex"})
		if written, err := w.Marshal(); err == nil && !parseWants(string(written)).Equal(w) {
			t.Fatalf("it changed when written:\n%s", written)
		}
	})
}

func BenchmarkSetWants(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				w := parseWants(teamFile)
				for i := range count {
					w.Set(fmt.Sprint("skill-", i), want{Source: "acme/skills#main"})
				}
				must(w.Marshal())
			}
		})
	}
}
