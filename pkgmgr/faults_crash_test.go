package pkgmgr

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
)

// A story is a scope with two agents, a map and the user's own settings, and a
// skill with a hook and a command that is installed, updated and removed. Each
// act is forced over some work of the user's.
type story struct {
	job
	root, claude string   // where skills.yaml is, and Claude Code's folder
	roots        []string // all that the story writes to
	acts         []*act
}

type act struct {
	job
	setUp    func(*testing.T)
	work     string // of the user's, which the act must not lose
	old, new state
}

func projectStory(t *testing.T) *story {
	testenv.UseHome(t)
	dir := t.TempDir()
	s := &story{job: job{Dir: dir}, root: dir, claude: filepath.Join(dir, ".claude"), roots: []string{dir}}
	return s.rehearse(t)
}

// otherDiskStory has Claude Code's folder where no rename from the state folder
// can reach it.
func otherDiskStory(t *testing.T) *story {
	home := testenv.UseHome(t)
	claude, err := os.MkdirTemp("/dev/shm", "claude")
	if err != nil {
		t.Skip("there is no second disk:", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(claude) })
	t.Setenv("CLAUDE_CONFIG_DIR", claude)
	s := &story{job: job{Dir: t.TempDir(), Scope: scope.Personal}, root: filepath.Join(home, ".config", "skillpm"), claude: claude}
	s.roots = []string{s.Dir, s.root, claude, filepath.Join(home, ".agents")}
	return s.rehearse(t)
}

func (s *story) writeSource(t *testing.T, version string) {
	succeed(t, os.RemoveAll(filepath.Join(s.Dir, "notes")))
	testenv.WriteFiles(t, filepath.Join(s.Dir, "notes"), map[string]string{
		"SKILL.md":                 skillDocument("notes", version),
		"deep/" + version + ".txt": version,
		"minutes.md":               "Write minutes, " + version,
		"skillpm.yaml":             "commands: [minutes.md]\nhooks: hooks.json\n",
		"hooks.json":               `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo ` + version + `"}]}]}}`,
	})
}

// rehearse plays the story undisturbed, to learn each act's two states.
func (s *story) rehearse(t *testing.T) *story {
	s.Force = true
	s.acts = []*act{
		{job: s.with("install", "./notes"), work: "made by hand", setUp: func(t *testing.T) {
			for _, root := range s.roots {
				succeed(t, errors.Join(os.RemoveAll(root), os.MkdirAll(root, 0o777)))
			}
			s.writeSource(t, "one")
			testenv.WriteFiles(t, s.root, map[string]string{"skills.yaml": "# Ours.\nagents: [claude-code, codex]\nmap: true\n"})
			testenv.WriteFiles(t, s.claude, map[string]string{
				"settings.json": "{\n  \"model\": \"opus\"\n}\n", "CLAUDE.md": "# Rules\n",
				"skills/notes/SKILL.md": "made by hand", "skills/mine/SKILL.md": skillDocument("mine", "kept"),
			})
		}},
		{job: s.with("update"), work: "a better command", setUp: func(t *testing.T) {
			s.writeSource(t, "two")
			succeed(t, appendTo(filepath.Join(s.claude, "commands", "minutes.md"), "a better command"))
		}},
		{job: s.with("remove", "notes"), work: "a template", setUp: func(t *testing.T) {
			testenv.WriteFiles(t, s.claude, map[string]string{"skills/notes/deep/own.txt": "a template"})
		}},
	}
	for _, a := range s.acts {
		a.setUp(t)
		a.old = s.state(t)
		plan := a.must(t)
		a.new = s.state(t)
		kept := holding(t, a.work, s.roots...)
		if len(plan.Backups) != 1 || len(kept) != 1 || len(holding(t, a.work, plan.Backups[0].To)) != 1 {
			t.Fatalf("%s reports the backups %v, and %q is in %v", a.Command, plan.Backups, a.work, kept)
		}
	}
	return s
}

func (s *story) state(t *testing.T) state { return stateOf(t, s.roots...) }

func (s *story) interrupted() bool { return txn.Interrupted(filepath.Join(s.root, skill.StateFolder)) }

// upTo plays the story until the given act is about to run.
func (s *story) upTo(t *testing.T, index int) *act {
	for _, a := range s.acts[:index] {
		a.setUp(t)
		a.must(t)
	}
	s.acts[index].setUp(t)
	return s.acts[index]
}

// checkVisible checks what an agent sees when a process has died: each skill is
// old, new or absent, and each shared file is old or new.
func (s *story) checkVisible(t *testing.T, a *act, when string) {
	t.Helper()
	old, next, found := a.old.bySkill(), a.new.bySkill(), s.state(t).bySkill()
	for _, unit := range old.differences(found) {
		isItem := strings.HasSuffix(unit, "/") || strings.Contains(unit, "/commands/")
		if found[unit] != next[unit] && (found[unit] != "" || !isItem) {
			t.Fatalf("%s, %s: %s is neither old nor new: %q", a.Command, when, unit, found[unit])
		}
	}
	for _, folder := range []string{"skills", "commands"} {
		if _, err := os.Lstat(filepath.Join(s.claude, folder, skill.StateFolder)); err == nil {
			t.Fatalf("%s, %s: there are working files in %s, which Claude Code loads", a.Command, when, folder)
		}
	}
}

// checkWhole recovers, and reports whether the scope is new rather than old.
func (s *story) checkWhole(t *testing.T, a *act, when string) (done bool) {
	t.Helper()
	s.with("recover").must(t)
	found := s.state(t)
	if done = maps.Equal(found, a.new); !done && !maps.Equal(found, a.old) {
		t.Fatalf("%s, %s: the scope differs from the old in %v and from the new in %v", a.Command, when, found.differences(a.old), found.differences(a.new))
	}
	if kept := holding(t, a.work, s.roots...); len(kept) != 1 {
		t.Fatalf("%s, %s: %q is in %v", a.Command, when, a.work, kept)
	}
	return done
}

func TestAStopAtAnyStepLeavesTheScopeOldOrNew(t *testing.T) {
	for name, tell := range map[string]func(*testing.T) *story{"project": projectStory, "other disk": otherDiskStory} {
		t.Run(name, func(t *testing.T) {
			s := tell(t)
			for _, a := range s.acts {
				a.setUp(t)
				// The quick form shares the acts out between the two stories.
				if !*long && (a.Command == "update") != (s.Scope == scope.Personal) {
					a.must(t)
					continue
				}
				for step, done := 1, false; !done; step++ {
					when := fmt.Sprint("stopped at step ", step)
					if !a.stopAt(t, step) {
						t.Fatalf("%s finished, and no stop had left it done", a.Command)
					}
					s.checkVisible(t, a, when)
					// Each of these processes undoes one write, and dies. The
					// quick form does so where all is written but the commit.
					if *long || a.Command == "update" && s.interrupted() && maps.Equal(s.state(t), a.new) {
						for s.with("recover").stopAt(t, 2) {
							s.checkVisible(t, a, when+" and in recovery")
						}
					}
					if done = s.checkWhole(t, a, when); done {
						t.Logf("%s has %d steps", a.Command, step)
					}
				}
			}
		})
	}
}

func TestAKillAtAnyTimeLeavesTheScopeOldOrNew(t *testing.T) {
	s, kills := projectStory(t), 15
	if *long {
		kills = 1000
	}
	// Half the kills are timed from the start, and half from the first write of
	// the commit, which is brief. A window shrinks when a command gets to finish
	// and grows when it does not, so it suits a machine of any speed.
	windows, random := []time.Duration{20 * time.Millisecond, 2 * time.Millisecond}, rand.New(rand.NewPCG(1, 2))
	var killed, inCommit, ended int
	for turn := 0; killed < kills; turn++ {
		a := s.acts[turn%len(s.acts)]
		a.setUp(t)
		for done := false; !done && killed < kills; {
			cmd := a.process(t)
			started, err := cmd.StdoutPipe()
			succeed(t, errors.Join(err, cmd.Start()))
			lines, window := bufio.NewReader(started), &windows[killed%2]
			for range 1 + killed%2 {
				_, err = lines.ReadString('\n')
				succeed(t, err)
			}
			time.Sleep(time.Duration(random.Int64N(int64(*window))))
			_ = cmd.Process.Kill() // it may have finished
			if cmd.Wait() == nil {
				*window -= *window / 4
			} else {
				killed, *window = killed+1, *window+*window/20
			}
			if s.interrupted() {
				inCommit++
			}
			s.checkVisible(t, a, "killed")
			if done = s.checkWhole(t, a, "killed"); done && !cmd.ProcessState.Success() {
				ended++
			}
		}
	}
	t.Logf("of %d kills, %d were before a commit, %d inside one and %d after it", killed, killed-inCommit-ended, inCommit, ended)
}

// editable is one of each kind of thing that the update replaces.
func (s *story) editable() []string {
	return []string{
		filepath.Join(s.claude, "skills", "notes", "SKILL.md"),
		filepath.Join(s.claude, "commands", "minutes.md"),
		filepath.Join(s.claude, "CLAUDE.md"),
	}
}

func TestAnEditBetweenACrashAndItsRecoveryIsKept(t *testing.T) {
	s := projectStory(t)
	for step := 1; ; step++ {
		a := s.upTo(t, 1)
		if !*long {
			step += 2
		}
		if !a.stopAt(t, step) {
			return
		}
		wasInterrupted := s.interrupted()
		for i, path := range s.editable() {
			// An editor that has the file open saves it, whether or not it is there.
			old, _ := os.ReadFile(path)
			testenv.WriteFiles(t, filepath.Dir(path), map[string]string{filepath.Base(path): fmt.Sprint(string(old), "\nlate edit ", i)})
		}
		plan := s.with("recover").must(t)
		for i, path := range s.editable() {
			if kept := holding(t, fmt.Sprint("late edit ", i), s.roots...); !slices.Contains(kept, path) {
				t.Errorf("step %d: the edit to %s is in %v", step, path, kept)
			}
		}
		kept := holding(t, a.work, s.roots...)
		reported := slices.ContainsFunc(plan.Backups, func(b txn.Backup) bool { return len(holding(t, a.work, b.To)) > 0 })
		if len(kept) == 0 || wasInterrupted && !slices.Contains(kept, s.editable()[1]) && !reported {
			t.Errorf("step %d: the earlier edit is in %v, and recovery reported %v", step, kept, plan.Backups)
		}
	}
}

func TestAnEditWhileACommandRunsIsKept(t *testing.T) {
	s := projectStory(t)
	for _, path := range s.editable() {
		for step, reached := 1, true; reached; step++ {
			a, steps, edited := s.upTo(t, 1), 0, false
			_, err := a.run(t.Context(), func() {
				if steps++; steps == step {
					edited = appendTo(path, "late edit") == nil
				}
			})
			if kept := holding(t, "late edit", s.roots...); edited && !slices.Equal(kept, []string{path}) {
				t.Errorf("step %d: the edit to %s is in %v (%v)", step, path, kept, err)
			}
			want := a.new
			if err != nil {
				want = a.old
			}
			if err != nil && fault.KindOf(err) != fault.Refused || len(s.state(t).differences(want)) > 1 {
				t.Errorf("step %d: after an edit to %s, got %v and changes to %v", step, path, err, s.state(t).differences(want))
			}
			// Once it has been replaced, an edit is one like any other.
			if reached = step <= steps && (*long || err != nil); step == 1 && err == nil {
				t.Errorf("an edit to %s between plan and apply did not stop the command", path)
			}
		}
	}
}

func TestSomethingMadeOrDeletedAfterPlanningStopsTheCommand(t *testing.T) {
	s := projectStory(t)
	for name, change := range map[string]func(){
		"a new skill":   func() { testenv.WriteFiles(t, s.Dir, map[string]string{".agents/skills/notes/SKILL.md": "mine"}) },
		"a new lock":    func() { testenv.WriteFiles(t, s.Dir, map[string]string{"skills.lock": "lockfile: 1\n"}) },
		"no more rules": func() { succeed(t, os.Remove(filepath.Join(s.claude, "CLAUDE.md"))) },
	} {
		var want state
		_, err := s.upTo(t, 0).run(t.Context(), func() {
			if want == nil {
				change()
				want = s.state(t)
			}
		})
		if changed := s.state(t).differences(want); fault.KindOf(err) != fault.Refused || changed != nil {
			t.Errorf("%s: got %v, and changes to %v", name, err, changed)
		}
	}
}

func TestCommandsOnOneScopeTakeTurns(t *testing.T) {
	testenv.UseHome(t)
	const commands = 32
	j := job{Dir: t.TempDir()}
	for i := range commands {
		name := fmt.Sprint("s", i)
		testenv.WriteFiles(t, j.Dir, map[string]string{name + "/SKILL.md": skillDocument(name, "at once")})
	}
	// Those that fail remove the state folder, under the feet of those waiting.
	results := make(chan error)
	for i := range commands {
		cmd, fails := j.with("install", fmt.Sprint("./s", i)).process(t), i%4 == 0
		if fails {
			cmd = j.with("install", "./absent").process(t)
		}
		go func() {
			output, err := cmd.CombinedOutput()
			if err == nil || fails && strings.Contains(string(output), "absent does not exist") {
				results <- nil
				return
			}
			results <- fmt.Errorf("%w: %s", err, output)
		}()
	}
	for range commands {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	if plan := j.with("install").must(t); plan.Unchanged != commands*3/4 || len(plan.Changes)+len(plan.Edited) > 0 {
		t.Errorf("%d skills are in place; still to do: %v %v", plan.Unchanged, plan.Changes, plan.Edited)
	}
}
