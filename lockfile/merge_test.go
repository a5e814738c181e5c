package lockfile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillpm/skillpm/lockfile"
)

// versions is a file at the base of a merge and on its two branches.
type versions struct{ base, ours, theirs string }

// gitMerge has git merge two branches that changed the files, once in each
// conflict style and once with CRLF, and calls check with what it leaves.
func gitMerge(t *testing.T, files map[string]versions, check func(t *testing.T, style string, merged map[string]string)) {
	dir, home := t.TempDir(), t.TempDir()
	git := func(args ...string) {
		command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		command.Dir = dir
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := command.CombinedOutput(); err != nil && !strings.Contains(string(out), "CONFLICT") {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	commit := func(pick func(versions) string) {
		for name, file := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(pick(file)), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		git("add", ".")
		git("commit", "-m", "change")
	}
	git("init", "-b", "ours")
	commit(func(v versions) string { return v.base })
	git("checkout", "-b", "theirs")
	commit(func(v versions) string { return v.theirs })
	git("checkout", "ours")
	commit(func(v versions) string { return v.ours })

	for _, style := range []string{"merge", "diff3", "zdiff3", "diff3 crlf"} {
		conflictStyle, crlf := strings.CutSuffix(style, " crlf")
		git("-c", "merge.conflictStyle="+conflictStyle, "-c", "core.autocrlf="+map[bool]string{true: "true", false: "false"}[crlf], "merge", "theirs")
		merged := map[string]string{}
		for name := range files {
			merged[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		t.Run(style, func(t *testing.T) { check(t, style, merged) })
		git("reset", "--hard")
	}
}

type entries = map[string]lockfile.Entry

func lockText(skills entries) string { return string(must((&lockfile.Lock{Skills: skills}).Marshal())) }

func TestLocksMergeByEntry(t *testing.T) {
	a, b, c, z := release("a", "1.0.0"), release("b", "1.0.0"), release("c", "1.0.0"), release("z", "1.0.0")
	b.Capabilities, c.Capabilities = []string{"scripts"}, []string{"scripts"}
	older, newer := release("a", "1.9.0", "z"), release("a", "1.10.0")
	older.Capabilities, older.Hooks, older.Signature = []string{"hooks"}, digestOf("hooks"), digestOf("bundle")
	older.Signer.Key = digestOf("key")

	cases := map[string]struct{ base, ours, theirs, skills, rivals entries }{
		"both-add": {
			base: entries{"a": a, "z": z}, ours: entries{"a": a, "b": b, "z": z}, theirs: entries{"a": a, "c": c, "z": z},
			skills: entries{"a": a, "b": b, "c": c, "z": z},
		},
		"both-add-the-first": {ours: entries{"c": c}, theirs: entries{"b": b}, skills: entries{"b": b, "c": c}},
		"both-update": {
			base: entries{"a": a, "z": z}, ours: entries{"a": older, "z": z}, theirs: entries{"a": newer, "z": z},
			skills: entries{"a": newer, "z": z}, rivals: entries{"a": older},
		},
		"remove-and-update": {
			base: entries{"a": a, "z": z}, ours: entries{"z": z}, theirs: entries{"a": newer, "z": z},
			skills: entries{"a": newer, "z": z},
		},
		"remove-what-they-need": {
			base: entries{"a": a, "z": z}, ours: entries{"a": a, "b": b}, theirs: entries{"a": a, "c": release("c", "1.0.0", "z"), "z": z},
			skills: entries{"a": a, "b": b, "c": release("c", "1.0.0", "z"), "z": z},
		},
	}
	files := map[string]versions{}
	for name, c := range cases {
		files[name] = versions{lockText(c.base), lockText(c.ours), lockText(c.theirs)}
	}
	gitMerge(t, files, func(t *testing.T, _ string, merged map[string]string) {
		for name, c := range cases {
			lock, err := lockfile.ParseLock(name, []byte(merged[name]))
			if err != nil || !lock.Merged || !maps.EqualFunc(lock.Skills, c.skills, lockfile.Entry.Equal) || !maps.EqualFunc(lock.Rivals, c.rivals, lockfile.Entry.Equal) {
				t.Errorf("%s was merged wrongly (%v):\n%s", name, err, merged[name])
			}
		}
	})
}

func TestNoMergeBlendsOrLosesAPin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	changed := func(from entries) entries {
		to := entries{}
		maps.Copy(to, from)
		for range 3 {
			name := string(rune('a' + random.IntN(6)))
			if to[name] = release(name, fmt.Sprintf("1.%d.0", random.IntN(3))); random.IntN(4) == 0 {
				delete(to, name)
			}
		}
		return to
	}
	files, trees := map[string]versions{}, map[string][3]entries{}
	for i := range 60 {
		base := changed(changed(nil))
		ours, theirs := changed(base), changed(base)
		trees[fmt.Sprint(i)] = [3]entries{base, ours, theirs}
		files[fmt.Sprint(i)] = versions{lockText(base), lockText(ours), lockText(theirs)}
	}
	gitMerge(t, files, func(t *testing.T, _ string, merged map[string]string) {
		for file, tree := range trees {
			lock, err := lockfile.ParseLock(file, []byte(merged[file]))
			if err != nil {
				t.Fatalf("%v\n%s", err, merged[file])
			}
			for _, side := range tree[1:] {
				for name, entry := range side {
					if !entry.Equal(tree[0][name]) && !entry.Equal(lock.Skills[name]) && !entry.Equal(lock.Rivals[name]) {
						t.Fatalf("a new pin of %s was lost:\n%s", name, merged[file])
					}
				}
			}
			for name, entry := range lock.Skills {
				if !entry.Equal(tree[1][name]) && !entry.Equal(tree[2][name]) {
					t.Fatalf("neither side pinned %s so:\n%s", name, merged[file])
				}
			}
		}
	})
}

func TestUpdatesOfNeighboursMergeWithoutConflict(t *testing.T) {
	a, b := release("a", "1.0.0"), release("b", "1.0.0")
	newA, newB := release("a", "2.0.0"), release("b", "2.0.0")
	files := map[string]versions{
		"skills.lock": {lockText(entries{"a": a, "b": b}), lockText(entries{"a": newA, "b": b}), lockText(entries{"a": a, "b": newB})},
		"conflict":    {"1\n", "2\n", "3\n"}, // keeps git from committing the merge
	}
	gitMerge(t, files, func(t *testing.T, _ string, merged map[string]string) {
		if lock := must(lockfile.ParseLock("skills.lock", []byte(merged["skills.lock"]))); lock.Merged || !lock.Equal(&lockfile.Lock{Skills: entries{"a": newA, "b": newB}}) {
			t.Errorf("got\n%s", merged["skills.lock"])
		}
	})
}

func TestWantsMergeByEntryAndKeepComments(t *testing.T) {
	const start = "# Ours.\nskills:\n  a: ./a\n"
	const hooked = "    allow: [hooks]\n"
	files := map[string]versions{
		"both-add":    {start, start + "  # about b\n  b: ./b\n", start + "  c: './c' # about c\n"},
		"same-tail":   {start, start + "  b:\n    source: ./b\n" + hooked, start + "  c:\n    source: ./c\n" + hooked},
		"same-skill":  {start, start + "  b: ./b # mine\n", start + "  c: './c #1' # yours\n  b: ./b\n"},
		"disagree":    {start, start + "  b: b@^1\n", start + "  b: b@^2\n"},
		"change-near": {start, start + "  b: ./b\n", strings.Replace(start, "./a", "./new", 1)},
		"settings":    {start, "map: true\n" + start, "agents: [codex]\n" + start},
		"delete-near": {start, "# Ours.\nskills:\n", start + "  c: ./c\n"},
	}
	gitMerge(t, files, func(t *testing.T, style string, merged map[string]string) {
		for name, expected := range map[string]string{
			"both-add":   start + "  # about b\n  b: ./b\n  c: './c' # about c\n",
			"same-skill": start + "  b: ./b # mine\n  c: \"./c #1\"\n  # yours\n",
			"settings":   "map: true\nagents: [codex]\n" + start,
		} {
			if strings.HasSuffix(style, "crlf") {
				expected = strings.ReplaceAll(expected, "\n", "\r\n")
			}
			w := parseWants(merged[name])
			if diff := cmp.Diff(expected, string(must(w.Marshal()))); diff != "" || !w.Merged {
				t.Errorf("%s: merged %v\n%s", name, w.Merged, diff)
			}
		}

		w := parseWants(string(must(parseWants(merged["same-tail"]).Marshal())))
		if len(w.Skills["b"].Allow) != 1 || len(w.Skills["c"].Allow) != 1 || len(w.Skills["a"].Allow) != 0 {
			t.Errorf("a line that both sides share went astray: %+v", w.Skills)
		}

		_, err := lockfile.ParseWants("skills.yaml", []byte(merged["disagree"]))
		wantError(t, err, "the two sides of a merge disagree about b")

		// Without the base this is a dispute too. Doing as its hint says ends it.
		settled := merged["change-near"]
		if style == "merge" {
			_, err = lockfile.ParseWants("skills.yaml", []byte(settled))
			wantError(t, err, "disagree about a", "delete just the entry")
			settled = strings.Replace(settled, "  a: ./a\n", "", 1)
		}
		w = parseWants(string(must(parseWants(settled).Marshal())))
		if w.Skills["a"].Source != "./new" || w.Skills["b"].Source != "./b" {
			t.Errorf("after a change beside an addition: %+v", w.Skills)
		}

		// Only the base tells a deletion from an addition.
		expected := []string{"c"}
		if style == "merge" {
			expected = []string{"a", "c"}
		}
		w = parseWants(string(must(parseWants(merged["delete-near"]).Marshal())))
		if got := slices.Sorted(maps.Keys(w.Skills)); !slices.Equal(got, expected) {
			t.Errorf("after a deletion beside an addition: %v, want %v", got, expected)
		}
	})
}

func TestErrorInOneSideNamesTheLineOnDisk(t *testing.T) {
	_, err := lockfile.ParseWants("skills.yaml", []byte("skills:\n<<<<<<< HEAD\n  a: ./a\n=======\n  b: ./b\n>>>>>>> other\n  c:\n"))
	wantError(t, err, "skills.yaml:7: c: it has no source")
}

func TestDependencyThatNeitherSideStillPinsIsLeftToResolve(t *testing.T) {
	lock := must(lockfile.ParseLock("skills.lock", []byte("skills:\n<<<<<<< HEAD\n=======\n  b: {local: true, dependencies: [gone]}\n>>>>>>> other\nlockfile: 1\n")))
	if !lock.Merged || !lock.Equal(&lockfile.Lock{Skills: entries{"b": {Local: true}}}) {
		t.Errorf("got %+v", lock)
	}
}

func TestNameThatGitLeftTwiceIsAMergeToo(t *testing.T) {
	older, newer := release("a", "1.0.0"), release("a", "1.1.0")
	_, second, _ := strings.Cut(lockText(entries{"a": newer}), "skills:\n")
	lock := must(lockfile.ParseLock("skills.lock", []byte(strings.TrimSuffix(lockText(entries{"a": older}), "lockfile: 1\n")+second)))
	if !lock.Merged || !lock.Skills["a"].Equal(newer) || !lock.Rivals["a"].Equal(older) {
		t.Errorf("got %+v", lock)
	}
}

func TestBaseTellsWhichPinChanged(t *testing.T) {
	line := func(version string) string { return "  a: {local: true, version: " + version + "}\n" }
	text := "skills:\n<<<<<<< a\n" + line("2.0.0") + "||||||| b\n" + line("2.0.0") + "=======\n" + line("1.0.0") + ">>>>>>> c\nlockfile: 1\n"
	if lock := must(lockfile.ParseLock("skills.lock", []byte(text))); lock.Skills["a"].Version != "1.0.0" || lock.Rivals["a"].Version != "2.0.0" {
		t.Errorf("a deliberate downgrade was undone: %+v", lock)
	}
}
