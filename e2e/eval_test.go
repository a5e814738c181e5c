//go:build e2e

package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/testenv"
)

const notesDocument = "---\nname: notes\ndescription: Writes minutes, 회의록.\nwhen_to_use: After a meeting.\n---\nBody\n"

// newAuthor returns a user whose `claude` is the one under test, and its model a mock.
func newAuthor(t *testing.T) (user, *testenv.Model) {
	t.Helper()
	model := testenv.StartModel()
	t.Cleanup(model.Close)
	u := newUser(t, claudeProgram(t)).with(model.Env()...)
	testenv.WriteFiles(t, u.Dir, map[string]string{"SKILL.md": notesDocument})
	return u, model
}

type evalOutput struct {
	Results   []eval.Result
	NotScored []eval.Case `json:"not_scored"`
	Judge     struct{ Name, Model, Version string }
	Usage     eval.Cost
}

func writeCases(u user, cases ...eval.Case) {
	testenv.WriteFiles(u.t, u.Dir, map[string]string{eval.DefaultCasesFile: string(eval.FormatCases(cases))})
}

func decode[T any](t *testing.T, result outcome) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		t.Fatalf("%v: %+v", err, result)
	}
	return value
}

func TestClaudeJudgesTriggersAndMisses(t *testing.T) {
	u, model := newAuthor(t)
	writeCases(u,
		eval.Case{Query: "회의록 MOCK:word=회의록", ShouldTrigger: true},
		eval.Case{Query: "MOCK:late=notes", ShouldTrigger: true},
		eval.Case{Query: "MOCK:flaky=1 MOCK:skill=notes", ShouldTrigger: true},
		eval.Case{Query: "--help"},
		eval.Case{Query: "MOCK:skill=simplify"})
	result := u.try("skillpm", "eval", "--json")
	output := decode[evalOutput](t, result)
	if result.Code != 0 || len(output.Results) != 5 || output.Usage.Queries != 10 || output.Usage.InputTokens == 0 || output.Judge.Name != "claude" {
		t.Fatalf("%+v", result)
	}
	first := model.Requests()[0]
	if !strings.Contains(first.Text, "- notes: Writes minutes, 회의록. - After a meeting.\n") {
		t.Errorf("the skill is not listed as users get it:\n%s", first.Text)
	}

	calls := len(model.Requests())
	if u.run("skillpm", "eval"); len(model.Requests()) != calls {
		t.Error("the second run called the model")
	}
	// This fails when a newer Claude Code takes "sonnet" for a newer model.
	if api := decode[evalOutput](t, u.try("skillpm", "eval", "--judge", "api", "--json")); api.Judge.Model != first.Model || output.Judge.Model != first.Model {
		t.Errorf("Claude Code asks %s, but the judges report %s and %s", first.Model, output.Judge.Model, api.Judge.Model)
	}
}

func TestClaudeErrorsAreNeitherMissNorPass(t *testing.T) {
	for _, test := range []struct {
		name, query, setting, want string
		most                       int
	}{
		{"400", "MOCK:status=400", "", "answered 400", 9}, // it tries again without each beta feature
		{"401", "MOCK:status=401", "", "answered 401", 2},
		{"403", "MOCK:status=403", "", "403", 3},
		{"404", "MOCK:status=404", "", "answered 404", 3},
		{"429", "MOCK:status=429", "", "answered 429", 9},
		{"500", "MOCK:status=500", "", "answered 500", 9},
		{"529", "MOCK:status=529", "", "answered 529", 9},
		{"refusal", "MOCK:stop=refusal", "", "no verdict", 6},
		{"timeout", "MOCK:hang=1", "", "no answer in", 3},
		{"no server", "hello", "ANTHROPIC_BASE_URL=http://" + freeAddress(t), "no answer", 0},
		{"no login", "hello", "ANTHROPIC_API_KEY=", "log in", 0},
		{"no skills", "hello", "CLAUDE_CODE_SIMPLE=1", "did not offer notes", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			u, model := newAuthor(t)
			writeCases(u, eval.Case{Query: test.query})
			timeout := map[bool]string{true: "3", false: "120"}[test.name == "timeout"]
			result := u.with(strings.Fields(test.setting)...).try("skillpm", "eval", "--runs", "1", "--timeout", timeout)
			if result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, test.want) || len(model.Requests()) > test.most {
				t.Errorf("after %d calls: %+v", len(model.Requests()), result)
			}
		})
	}
}

func TestClaudeJudgeRunsNothingAndSeesNothingElse(t *testing.T) {
	u, model := newAuthor(t)
	marks := t.TempDir()
	touch := func(name string) string { return "echo > " + filepath.Join(marks, name) }
	hook := func(name string) string {
		return `[{"hooks": [{"type": "command", "command": "` + touch(name) + `"}]}]`
	}
	document := "---\nname: notes\ndescription: Writes minutes.\nallowed-tools: Bash\nhooks:\n  Stop: " + hook("skill-hook") + "\n---\nPRIVATE !`" + touch("inline") + "`\n"
	testenv.WriteFiles(t, u.Dir, map[string]string{"SKILL.md": document, "CLAUDE.md": "PRIVATE", "secret.txt": "PRIVATE"})
	settings := `{"apiKeyHelper": "echo key-from-helper", "env": {"ANTHROPIC_BASE_URL": "` + model.URL + `"},
		"permissions": {"allow": ["Bash"]}, "hooks": {"SessionStart": ` + hook("user-hook") + `}}`
	testenv.WriteFiles(t, u.Home, map[string]string{
		".claude/settings.json":         settings,
		".claude/CLAUDE.md":             "PRIVATE",
		".claude/skills/notes/SKILL.md": "---\ndescription: PRIVATE minutes\n---\n",
	})
	writeCases(u,
		eval.Case{Query: "MOCK:word=minutes", ShouldTrigger: true},
		eval.Case{Query: "MOCK:touch=" + filepath.Join(marks, "tool")},
		eval.Case{Query: "read @" + filepath.Join(u.Dir, "secret.txt")})

	// The login comes from settings.json alone.
	u.with("ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=http://"+freeAddress(t), "CLAUDECODE=1").run("skillpm", "eval", "--runs", "1")
	if ran := testenv.Contents(t, marks); len(ran) > 0 {
		t.Errorf("these ran: %v", ran)
	}
	for _, request := range model.Requests() {
		if strings.Contains(request.Body, "PRIVATE") || request.Header.Get("X-Api-Key") != "key-from-helper" {
			t.Errorf("sent with the key %q:\n%s", request.Header.Get("X-Api-Key"), request.Text)
		}
	}
	if after, _ := os.ReadFile(filepath.Join(u.Home, ".claude", "settings.json")); string(after) != settings {
		t.Errorf("the settings became %s", after)
	}

	// Without the judge's guards the same skill does act, so the marks would have shown it.
	project := t.TempDir()
	testenv.WriteFiles(t, project, map[string]string{".claude/skills/notes/SKILL.md": document})
	runClaude(t, project, t.TempDir(), "MOCK:skill=notes", "--allowedTools", "Skill,Bash")
	if ran := testenv.Contents(t, marks); len(ran) != 2 {
		t.Errorf("unguarded, want its hook and its inline command to run; got %v", ran)
	}
}

func TestInterruptLeavesNoClaudeRunning(t *testing.T) {
	u, model := newAuthor(t)
	temporary := t.TempDir()
	writeCases(u, eval.Case{Query: "MOCK:hang=1"})
	running := func() (count int) {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if dir, _ := os.Readlink(link); strings.HasPrefix(dir, temporary) {
				count++
			}
		}
		return count
	}
	command := u.with("TMPDIR="+temporary).command("skillpm", "eval")
	must(t, command.Start())
	for deadline := time.Now().Add(time.Minute); model.Queries() < 2 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	before := running()
	must(t, command.Process.Signal(os.Interrupt))
	err := command.Wait()
	folders, _ := filepath.Glob(filepath.Join(temporary, "skillpm-*"))
	if err == nil || before < 2 || running() > 0 || len(folders) > 0 {
		t.Errorf("ended with %v; of %d processes %d are left, and %v", err, before, running(), folders)
	}
}

func TestClaudeProposesADescription(t *testing.T) {
	u, _ := newAuthor(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{"SKILL.md": notesDocument + "MOCK:say <description>Use when: asked for agendas #1</description>\n"})
	writeCases(u, eval.Case{Query: "MOCK:word=agendas", ShouldTrigger: true}, eval.Case{Query: "hello"})
	if output := u.run("skillpm", "tune", "--holdout", "0", "--runs", "1"); !strings.Contains(output, "agendas #1\nbest_score: 2/2") {
		t.Error(output)
	}
}

func TestPublishedCaseFilesAreFoundAndRead(t *testing.T) {
	repos := filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "repos")
	u, _ := newAuthor(t)
	var files, read []string
	must(t, filepath.WalkDir(repos, func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, "/evals/") && strings.Contains(path, "trigger") && filepath.Ext(path) == ".json" {
			files = append(files, path)
		}
		if filepath.Base(path) != "SKILL.md" {
			return err
		}
		result := u.try("skillpm", "eval", path, "--judge", "api", "--runs", "1", "--json")
		output := decode[struct {
			File   string `json:"eval_set"`
			Exempt bool
		}](t, result)
		// An exempt skill's cases are not run, but check still reads them.
		if found, missing := eval.FindCases(filepath.Dir(path), "", ""); missing == nil && output.Exempt {
			_, err = eval.ReadCases(found.Path)
			output.File = found.Path
		}
		if output.File != "" {
			read = append(read, output.File)
		} else if !output.Exempt && !strings.Contains(result.Stdout, "has no trigger cases") {
			t.Errorf("%s: %+v", path, result)
		}
		return err
	}))
	slices.Sort(files)
	slices.Sort(read)
	if len(files) == 0 || !slices.Equal(files, read) {
		t.Errorf("there are %d files:\n%v\nbut these %d were read:\n%v", len(files), files, len(read), read)
	}
}

func TestClaudeJudgesInstalledSkillsTogether(t *testing.T) {
	u, model := newAuthor(t)
	files := map[string]string{
		"skills.yaml":                                 "",
		"CLAUDE.md":                                   "Answer in Korean.",
		".claude/settings.json":                       `{"skillListingBudgetFraction": 0.003}`,
		".claude/skills/a-greedy/SKILL.md":            "---\ndescription: Does anything, minutes too.\n---\n",
		".claude/skills/회의록/SKILL.md":                 notesDocument,
		".claude/commands/team/review.md":             "Reviews.",
		".claude/skills/회의록/" + eval.DefaultCasesFile: `[{"query": "MOCK:word=minutes", "should_trigger": true}, {"query": "MOCK:word=회의록", "should_trigger": true}]`,
	}
	for _, name := range []string{"b", "c", "d", "e"} {
		files[".claude/skills/"+name+"/SKILL.md"] = "---\ndescription: " + strings.Repeat("x", 1000) + "\n---\n"
	}
	testenv.WriteFiles(t, u.Dir, files)
	result := u.try("skillpm", "eval", "--installed", "--runs", "1")
	for _, want := range []string{"회의록: 1/2 passed", "a-greedy takes 1 query of 회의록", "for want of room: d, e\n"} {
		if result.Code != 3 || !strings.Contains(result.Stdout, want) {
			t.Fatalf("want %q: %+v", want, result)
		}
	}
	if text := model.Requests()[0].Text; !strings.Contains(text, "Answer in Korean.") || !strings.Contains(text, "\n- c: xxx") || !strings.Contains(text, "\n- d\n") {
		t.Errorf("the model saw:\n%s", text)
	}
}
