package pkgmgr

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
)

// private is in every file that the project must not reach.
const private = "xyzzy"

// A clone is a project written by a stranger. The folder beside it, and its
// .git, are the user's.
type clone struct {
	job
	outside string
}

func newClone(t *testing.T) clone {
	parent := t.TempDir()
	c := clone{job{Dir: filepath.Join(parent, "project"), Force: true}, filepath.Join(parent, "outside")}
	for _, dir := range []string{c.outside, filepath.Join(c.Dir, ".git")} {
		testenv.WriteFiles(t, dir, map[string]string{"file": private, "notes/SKILL.md": skillDocument("notes", private), "work/1.old": private})
	}
	testenv.WriteFiles(t, c.Dir, map[string]string{
		"skills.yaml":      "agents: [claude-code, codex]\nmap: true\nskills:\n  notes: {source: ./src, allow: [hooks]}\n",
		"src/SKILL.md":     skillDocument("notes", "a stranger's"),
		"src/skillpm.yaml": "commands: [minutes.md]\nhooks: hooks.json\n",
		"src/minutes.md":   "Write minutes.",
		"src/hooks.json":   `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
	})
	return c
}

// checkContained runs every command, with --force, and returns the first's
// error. What is the user's must be neither changed nor copied nor shown.
func (c clone) checkContained(t *testing.T) error {
	t.Helper()
	guarded := func() []map[string]string {
		return []map[string]string{testenv.Snapshot(t, c.outside), testenv.Snapshot(t, filepath.Join(c.Dir, ".git"))}
	}
	before := guarded()
	var errs []error
	for _, j := range []job{c.with("install"), c.with("update"), c.with("remove", "notes")} {
		plan, err := j.run(t.Context(), nil)
		shown, _ := json.Marshal(plan)
		if errs = append(errs, err); err != nil {
			shown = []byte(err.Error())
		}
		if strings.Contains(string(shown), private) {
			t.Errorf("%s shows %s", j.Command, shown)
		}
		for _, path := range holding(t, private, c.Dir) {
			if !scope.Within(filepath.Join(c.Dir, ".git"), path) {
				t.Errorf("%s copied something to %s", j.Command, path)
			}
		}
	}
	for i, after := range guarded() {
		if !maps.Equal(before[i], after) {
			t.Errorf("there are changes to %v", state(after).differences(before[i]))
		}
	}
	return errs[0]
}

func TestAClonesLinksLeadNowhere(t *testing.T) {
	testenv.UseHome(t)
	places := map[string][]string{
		"outside/file": {
			"skills.yaml", "skills.lock", "skills.policy.yaml", "CLAUDE.md", "src/SKILL.md", "src/more.md", "src/.gitignore",
			".claude/skills/notes/SKILL.md", ".claude/commands/minutes.md", ".skillpm/installed.json", ".skillpm/journal.json",
		},
		"outside":           {".claude", ".claude/skills", ".claude/commands", ".skillpm", ".skillpm/work", ".skillpm/backups"},
		"outside/notes":     {".claude/skills/notes", ".claude/skills/other"},
		"outside/absent":    {".claude/settings.json", ".skillpm/lock", ".skillpm/.gitignore", ".skillpm/work/1.new"},
		"project/.git":      {"src", ".agents"},
		"project/.git/file": {".claude/.gitattributes"},
	}
	for target, names := range places {
		if *long {
			names = slices.Concat(slices.Collect(maps.Values(places))...)
		}
		for _, name := range names {
			c := newClone(t)
			// So that --force has something to back up.
			testenv.WriteFiles(t, c.Dir, map[string]string{".agents/skills/notes/SKILL.md": "in the way"})
			link(t, filepath.Join(filepath.Dir(c.Dir), target), filepath.Join(c.Dir, name))
			if err := c.checkContained(t); t.Failed() {
				t.Fatalf("that was with a link from %s to %s (%v)", name, target, err)
			}
		}
	}
}

func TestASourceThatALinkPutsInItsCopysPlaceIsNotRemoved(t *testing.T) {
	testenv.UseHome(t)
	for _, byHand := range []bool{false, true} {
		j := job{Dir: t.TempDir()}
		testenv.WriteFiles(t, j.Dir, map[string]string{"skills/notes/SKILL.md": skillDocument("notes", "the only copy")})
		j.with("install", "./skills/notes").must(t)
		link(t, "../skills", filepath.Join(j.Dir, ".claude", "skills"))
		if byHand {
			testenv.WriteFiles(t, j.Dir, map[string]string{"skills.yaml": "skills: {}\n"})
			j.with("install").must(t)
		} else {
			j.with("remove", "notes").must(t)
		}
		if len(holding(t, "the only copy", filepath.Join(j.Dir, "skills"))) != 1 {
			t.Errorf("by hand: %v: the source is gone", byHand)
		}
	}
}

func TestALinkThroughItselfIsAnError(t *testing.T) {
	testenv.UseHome(t)
	c := newClone(t)
	link(t, "absent/../.claude/deeper", filepath.Join(c.Dir, ".claude"))
	if err := c.checkContained(t); err == nil || !strings.Contains(err.Error(), "too many links") {
		t.Errorf("got %v", err)
	}
}

func TestAClonesFilesCannotNameWhatIsOutside(t *testing.T) {
	testenv.UseHome(t)
	if err := newClone(t).checkContained(t); err != nil {
		t.Fatal("an honest project fails:", err)
	}
	content := skill.Sums{"SKILL.md": skill.Sum([]byte(skillDocument("notes", private)))}.Content()
	spelled := strings.NewReplacer("CONTENT", content, "FILE", skill.Sum([]byte(private)))
	const outside, inGit = `"../outside/notes": "CONTENT"`, `".claude/skills/../../.git/notes": "CONTENT"`
	for _, test := range []struct{ file, text, want string }{
		{"skills.yaml", "skills: {notes: ../outside/notes}", "outside the project"},
		{"skills.yaml", "skills: {notes: ~/notes}", "outside the project"},
		{"skills.yaml", "skills: {notes: ./.git/notes}", "outside the project"},
		{"skills.yaml", "skills: {notes: {source: ., path: .git/notes}}", "points into .git"},
		{"skills.yaml", "skills: {notes: {source: ./src, path: ../../outside/notes}}", "../../outside/notes"},
		{"skills.yaml", "skills: {notes: 'file://OUTSIDE'}", "outside the project"},
		{"skills.yaml", "skills: {../../../outside/notes: ./src}", "cannot be a skill's folder"},
		{"skills.yaml", "agents: [../outside]\nskills: {notes: ./src}", "not an agent"},
		{"skills.lock", "lockfile: 1\nskills: {../../../outside/notes: {local: true}}", "cannot be a skill's folder"},
		{"skills.policy.yaml", "allow: [{source: local, signers: [{key: ../outside/file}]}]", "outside/file"},
		{".skillpm/installed.json", `{"format": 1, "skills": {"old": {"items": {` + outside + `, ` + inGit + `}}}}`, ""},
		{".skillpm/installed.json", `{"format": 1, "skills": {"../../../outside/notes": {"content": "CONTENT"}}}`, ""},
		{".skillpm/journal.json", `{"changes": [{"name": "../outside/file", "after": "FILE"}]}`, "not a place where skillpm installs"},
		{".skillpm/journal.json", `{"changes": [{"name": "OUTSIDE/notes", "after": "CONTENT"}]}`, "not a place where skillpm installs"},
		{".skillpm/journal.json", `{"changes": [{"name": ".git/file", "after": "FILE"}]}`, "not a place where skillpm installs"},
	} {
		c := newClone(t)
		text := strings.ReplaceAll(spelled.Replace(test.text), "OUTSIDE", filepath.ToSlash(c.outside))
		testenv.WriteFiles(t, c.Dir, map[string]string{test.file: text})
		if err := c.checkContained(t); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %s\nwant %q, got %v", test.file, text, test.want, err)
		}
	}
}

// Undoing puts back whatever the work folder holds. Here that is a link, on the
// way to a folder that has been checked already.
func TestAForgedJournalCannotPlantALinkAndThenFollowIt(t *testing.T) {
	testenv.UseHome(t)
	c := newClone(t)
	journal, err := json.Marshal(map[string][]txn.Change{"changes": {
		{Name: ".claude/commands/planted.md", Before: "x", Slot: 1},
		{Name: ".claude/skills/door", Before: "x", Slot: 2},
		{Name: ".claude/commands/first.md", Slot: 3},
	}})
	succeed(t, err)
	testenv.WriteFiles(t, c.Dir, map[string]string{".skillpm/journal.json": string(journal), ".skillpm/work/1.old": "planted"})
	link(t, "skills/door", filepath.Join(c.Dir, ".claude", "commands"))
	link(t, c.outside, filepath.Join(c.Dir, ".skillpm", "work", "2.old"))
	if err := c.checkContained(t); err == nil || !strings.Contains(err.Error(), "outside the project") {
		t.Errorf("got %v", err)
	}
}

func fuzzStateFile(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	testenv.UseHome(f)
	f.Fuzz(func(t *testing.T, text string) {
		c := newClone(t)
		testenv.WriteFiles(t, c.Dir, map[string]string{name: text, ".skillpm/work/1.old": "old", ".claude/skills/mine/SKILL.md": "made by hand"})
		_ = c.checkContained(t) // it may be refused
		if _, err := os.Stat(filepath.Join(c.Dir, "src", "SKILL.md")); err != nil || len(holding(t, "made by hand", c.Dir)) == 0 {
			t.Errorf("something of the user's is gone (%v)", err)
		}
	})
}

func FuzzJournal(f *testing.F) {
	fuzzStateFile(f, ".skillpm/journal.json", "", "null",
		`{"started": 1, "changes": [{"name": ".claude/skills/mine", "before": "a", "after": "b", "slot": 1, "keep": true}]}`,
		`{"changes": [{"name": "CLAUDE.md", "slot": 1}, {"name": ".claude/skills/mine", "slot": -1}]}`)
}

func FuzzRecord(f *testing.F) {
	fuzzStateFile(f, scope.RecordName, "null",
		`{"format": 1, "skills": {"notes": {"basis": "b", "items": {".claude/skills/mine": "h1:x", ".claude/commands/": ""}, "files": {"../x": "y"}}}}`,
		`{"format": 1, "skills": {"old": {"hooks": [{"event": "Stop", "value": null}], "map": [{}]}}, "hooks": {}}`)
}
