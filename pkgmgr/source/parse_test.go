package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	notes   = "ghcr.io/acme/skills/notes"
	someSum = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// spellingsIn returns every spelling of a source, as read in dir.
func spellingsIn(dir string) map[string]Spec {
	local := func(kind Kind, name string) Spec { return Spec{Kind: kind, Location: filepath.Join(dir, name)} }
	const repo = "https://github.com/o/r"
	return map[string]Spec{
		".":              local(Folder, ""),
		"./dir/":         local(Folder, "dir"),
		`.\dir\sub`:      local(Folder, "dir/sub"),
		"../dir":         local(Folder, "../dir"),
		dir:              local(Folder, ""),
		"./dir/SKILL.md": local(Folder, "dir"),
		"x.skill":        local(Archive, "x.skill"),
		"out/X.ZIP":      local(Archive, "out/X.ZIP"),

		notes:                       {Kind: OCI, Location: notes},
		notes + "@^1.2":             {Kind: OCI, Location: notes, Range: "^1.2"},
		notes + "@1.2.0":            {Kind: OCI, Location: notes, Range: "1.2.0"},
		notes + ":1.2.0":            {Kind: OCI, Location: notes, Range: "1.2.0"},
		notes + ":beta":             {Kind: OCI, Location: notes, Ref: "beta"},
		notes + "@latest":           {Kind: OCI, Location: notes, Latest: true},
		notes + "@" + someSum:       {Kind: OCI, Location: notes, Digest: someSum},
		"oci://" + notes:            {Kind: OCI, Location: notes},
		"oci://gitlab.com/g/notes":  {Kind: OCI, Location: "gitlab.com/g/notes"},
		"LOCALHOST:5000/acme/notes": {Kind: OCI, Location: "localhost:5000/acme/notes"},
		"notes":                     {Kind: OCI, Location: notes},
		"notes@^1.2":                {Kind: OCI, Location: notes, Range: "^1.2"},
		"notes@" + someSum:          {Kind: OCI, Location: notes, Digest: someSum},

		"o/r":                 {Kind: Git, Location: repo},
		"o/r/skills/회의록#main": {Kind: Git, Location: repo, Path: "skills/회의록", Ref: "main"},
		"o/r/a/SKILL.md":      {Kind: Git, Location: repo, Path: "a"},
		"o/r@pdf":             {Kind: Git, Location: repo, Skill: "pdf"},
		"o/r#^1.2":            {Kind: Git, Location: repo, Range: "^1.2"},
		"o/r#1.x":             {Kind: Git, Location: repo, Ref: "1.x"},
		repo + ".skill":       {Kind: Git, Location: repo + ".skill"},
		"github.com/o/r":      {Kind: Git, Location: repo},
		repo + ".git#feat/x":  {Kind: Git, Location: repo, Ref: "feat/x"},

		"https://gitlab.com/group/subgroup/repo": {Kind: Git, Location: "https://gitlab.com/group/subgroup/repo"},
		"https://me@git.acme.com/ai/skills.git":  {Kind: Git, Location: "https://git.acme.com/ai/skills.git"},
		"git@git.acme.com:o/r.git#branch":        {Kind: Git, Location: "git@git.acme.com:o/r.git", Ref: "branch"},
		"ssh://git@git.acme.com:2222/o/r#v1":     {Kind: Git, Location: "ssh://git@git.acme.com:2222/o/r", Ref: "v1"},
		"git://git.acme.com/r":                   {Kind: Git, Location: "git://git.acme.com/r"},
		"file:///srv/r.git#main":                 {Kind: Git, Location: "file:///srv/r.git", Ref: "main"},

		repo + "/tree/feat/x/skills/a":           {Kind: Git, Location: repo, RefAndPath: "feat/x/skills/a"},
		repo + "/blob/main/a/SKILL.md?plain=1":   {Kind: Git, Location: repo, RefAndPath: "main/a"},
		"https://gitlab.com/g/s/r/-/tree/main/a": {Kind: Git, Location: "https://gitlab.com/g/s/r", RefAndPath: "main/a"},

		"https://acme.com/x.zip":                     {Kind: Download, Location: "https://acme.com/x.zip"},
		"https://acme.com/a/SKILL.md":                {Kind: Download, Location: "https://acme.com/a/SKILL.md"},
		"https://ACME.com/":                          {Kind: Index, Location: "https://acme.com"},
		"https://acme.com/.well-known/agent-skills/": {Kind: Index, Location: "https://acme.com/.well-known/agent-skills"},
	}
}

func TestEverySpelling(t *testing.T) {
	in := Context{Dir: t.TempDir(), Registry: "ghcr.io/acme/skills"}
	for text, want := range spellingsIn(in.Dir) {
		if got, err := Parse(" "+text+"\n", in); err != nil || got != want {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
}

func TestOnlyATypedSpellingDependsOnTheDisk(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "skills", "notes"), 0o777); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[bool]Kind{true: Folder, false: Git} {
		if got, err := Parse("skills/notes", Context{Dir: dir, Typed: typed}); err != nil || got.Kind != want {
			t.Errorf("typed=%v: got %s, %v", typed, got.Kind, err)
		}
	}
}

func TestWhatIsNoSourceIsRefusedWithoutItsSecret(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "is not a source",
		"--upload-pack=x":                      "is not a source",
		"o/r\nx":                               "is not a source",
		"notes":                                "no registry is set",
		"ext::sh -c x/y":                       "",
		"ssh://-oProxyCommand=x/r":             "has no host",
		"ftp://acme.com/x":                     "not a kind of source",
		"o/r#--upload-pack":                    "not a branch",
		"o/r#a:b":                              "not a branch",
		"o/r/../../x":                          "leaves its source",
		"https://acme.com/allowed/%2e%2e/r":    "has .. in its path",
		notes + "@^banana":                     "not a range",
		notes + ":beta@^1":                     "both a tag and a version",
		"https://me:hunter2@acme.com/r.git":    "holds a credential",
		"https://acme.com/x.zip?token=hunter2": "holds a credential",
		"https://me:hunter2@acme.com:x/r":      "not a valid URL",
	} {
		_, err := Parse(text, Context{Dir: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

// What is written into skills.yaml means the same when it is read back.
func FuzzParse(f *testing.F) {
	in := Context{Dir: f.TempDir(), Registry: "ghcr.io/acme/skills"}
	for text := range spellingsIn(in.Dir) {
		f.Add(text)
	}
	f.Add("o/.")
	f.Add("o/r#c#")
	f.Add(`github.com/o/r/a\b`)
	f.Add("github.com/o/r/SKILL.md/SKILL.md")
	f.Add("o/.git")
	f.Add("o/r.git.git")
	f.Add("git@host:repo #")
	f.Add("notes: @")
	f.Add("notes@sha256:0@")
	f.Add("file://")
	f.Add("https://acme.com//")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Parse(text, in)
		if err != nil || spec.IsLocal() || spec.RefAndPath != "" {
			return // those two are settled before they are written
		}
		spec.Skill, spec.Latest = "", false // they become the entry's name, and a range
		want := spec.Want()
		again, err := Parse(want.Source, in)
		if err == nil {
			again, err = again.In(want.Path)
		}
		if err != nil || again != spec {
			t.Errorf("%q is %#v\nwritten as %+v, it is %#v, %v", text, spec, want, again, err)
		}
	})
}
