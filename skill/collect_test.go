package skill

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/internal/ospath"
)

func pathsOf(tree *Tree) (paths []string) {
	for _, file := range tree.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestWhatIsLeftOut(t *testing.T) {
	index := files{
		DocumentFile: plainDocument, ManifestFile: "exclude: [drafts/**, '*.yaml']\n", ".gitignore": "\ufeff*.md\r\n",
		"a.md": "", "drafts/x": "", ".env": "", ".env.example": "", "d/.ENV.local": "", "evals/x": "", "d/evals/x": "", "d/node_modules/x": "",
		".git/config": "", ".skillpm/lock": "", "d/.DS_Store": "", "d/__pycache__/x": "",
	}.index(t)
	for packed, want := range map[bool]string{
		false: ".env.example .gitignore SKILL.md d/evals/x skillpm.yaml",
		true:  ".env .env.example .gitignore SKILL.md a.md d/.ENV.local d/evals/x d/node_modules/x drafts/x evals/x skillpm.yaml",
	} {
		tree, err := Collect(index, ".", Rules{Packed: packed})
		succeed(t, err)
		if got := strings.Join(pathsOf(tree), " "); got != want {
			t.Errorf("packed=%v: got %s", packed, got)
		}
	}
	_, err := Collect(files{".gitignore": strings.Repeat("x\n", maxPatterns+1)}.index(t), ".", Rules{})
	failsWith(t, "too many patterns", err, "limit of 2000 patterns")
}

func TestALinkOnDiskIsACopyOnlyInsideTheSource(t *testing.T) {
	outside, err := ospath.Real(t.TempDir())
	succeed(t, err)
	source := filepath.Join(outside, "source")
	succeed(t, os.MkdirAll(filepath.Join(source, "notes"), 0o777))
	for _, name := range []string{"secret", "source/shared", "source/.env"} {
		succeed(t, os.WriteFile(filepath.Join(outside, name), []byte(name), 0o666))
	}
	for target, refusal := range map[string]string{
		"../shared": "", filepath.Join(source, "shared"): "",
		"../../secret": "points outside", filepath.Join(outside, "secret"): "points outside", "../.env": "may hold secrets",
	} {
		link := filepath.Join(source, "notes", "link")
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
		if tree, err := Collect(Dir(source), "notes", Rules{}); refusal != "" {
			failsWith(t, target, err, refusal)
		} else if got, _ := contentsOf(tree); got["link"] != "source/shared" {
			t.Errorf("%s: got %q", target, got)
		}
		succeed(t, os.Remove(link))
	}
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	paths := []string{"a", "ab", "b/a", "b/b/a", "b/b/b/ab", "b/c/a/b", "c/a.b", "c/b", "c/{a}", "c/1", "c/]", "!a", "#a", "a b", "[c]/a", "회/록"}
	cases := []files{{"[c]/.gitignore": "/a"}, {".gitignore": "a*\n", "b/.gitignore": "!a\n"}}
	for _, rules := range []string{
		"a", "/a", "b/", "b/a", "b/*", "b/**", "b/**/", "**/a", "b/**/a", "**/b/**/a", "**", "**/", "/", "!", "*\n!*/\n!a", "b\n!b/a",
		"{a}", `\{a}`, "{a,b}", `\!a`, `\#a`, "#a", "a  ", `a\ b`, `a\`, `a\\`, " a", "a**", "**b", "b/***/a", "b//a", "./a", "b?a", "b[!x]a",
		"[a-b]", "[!a]", "[^a]", "[]]", "[a", "[[:digit:]]", "[![:alpha:]]", `\[c]`, "회/*",
	} {
		cases = append(cases, files{".gitignore": rules})
	}
	line := rapid.StringMatching(`!?/?((\*\*|[abc*?]|[ab]\*|\*b|\[[ab]c\])/){0,3}(\*\*|[abc*?]|a\*|\*b)/?`)
	for seed := range 300 {
		cases = append(cases, files{".gitignore": strings.Join(rapid.SliceOfN(line, 1, 3).Example(seed), "\n")})
	}

	// Each case is a folder of one repository, so git is asked only once. It
	// takes a path with more after it for a folder, so no file need exist.
	repository := t.TempDir()
	var asked strings.Builder
	for i, rules := range cases {
		for name, text := range rules {
			file := filepath.Join(repository, fmt.Sprint(i), name)
			succeed(t, os.MkdirAll(filepath.Dir(file), 0o777))
			succeed(t, os.WriteFile(file, []byte(text), 0o666))
		}
		for _, name := range paths {
			fmt.Fprintf(&asked, "%d/%s\x00", i, name)
		}
	}
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin = repository, strings.NewReader(asked.String())
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + repository}
		out, err := cmd.Output()
		succeed(t, err)
		return string(out)
	}
	git("init")
	ignored := strings.Split(git("check-ignore", "--stdin", "-z"), "\x00")

	for i, rules := range cases {
		all := maps.Clone(rules)
		for _, name := range paths {
			all[name] = ""
		}
		tree := all.tree(t)
		for _, name := range paths {
			if byGit := slices.Contains(ignored, fmt.Sprint(i, "/", name)); tree.Has(name) == byGit {
				t.Errorf("%q: git ignores %s: %v", rules, name, byGit)
				break
			}
		}
	}
}

func TestFolderNames(t *testing.T) {
	for name, ok := range map[string]bool{
		"회의록": true, "My Notes": true, "console": true, "com10": true,
		"": false, "..": false, ".hidden": false, "-f": false, "a/b": false, `a\b`: false, "AUX": false, "Synced": false,
		"a\u202eb": false, "\u1112\u116c": false, "a ": false,
	} {
		if err := ValidateFolderName(name); (err == nil) != ok {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
