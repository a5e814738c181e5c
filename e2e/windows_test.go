//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

func TestWindows(t *testing.T) {
	w := startWine(t)
	must(t, os.CopyFS(filepath.Join(w.Home, "samples"), os.DirFS("../testdata/skills")))
	testenv.WriteFiles(t, filepath.Join(w.Home, "원본"), kitFiles())
	testenv.WriteFiles(t, filepath.Join(w.Home, "원본"), koreanSkill("회의록", "첫째"))

	for name, walk := range map[string]func(*testing.T, windowsUser){
		"each spelling of a path":     windowsSpellings,
		"edits, updates and removal":  windowsEdits,
		"the other scopes":            windowsScopes,
		"hooks":                       windowsHooks,
		"authoring and a registry":    windowsRegistry,
		"executable files":            windowsModes,
		"evals":                       windowsEvals,
		"the server":                  windowsServer,
		"commands in one project":     windowsTakingTurns,
		"commands that share a cache": windowsSharedCache,
	} {
		t.Run(name, func(t *testing.T) { walk(t, w.inProject(t, "내 "+name)) })
	}
	// Windows cannot delete what is open, so a file that was not closed shows here.
	for _, pattern := range []string{"*/.skillpm/work", "AppData/Local/skillpm/tmp/*", "AppData/Local/skillpm/*/.tmp-*", "Temp/skillpm-*"} {
		if left, _ := filepath.Glob(filepath.Join(w.Home, pattern)); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	}
}

func koreanSkill(name, body string) map[string]string {
	return map[string]string{
		name + "/SKILL.md": "---\nname: " + name + "\ndescription: 회의록을 정리한다.\n---\n" + body + "\n",
		name + "/참고/서식.md": "서식\r\n",
		name + "/" + strings.Repeat("a-path-longer-than-windows-once-allowed/", 7) + "end.md": "끝\n",
	}
}

func expectSameFiles(t *testing.T, got, want string) {
	t.Helper()
	if got, want := testenv.Contents(t, got), testenv.Contents(t, want); len(want) == 0 || !maps.Equal(got, want) {
		t.Errorf("the files are %v, want %v", got, want)
	}
}

func expectInFile(t *testing.T, path, text string) {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || !strings.Contains(string(data), text) {
		t.Errorf("%s lacks %q: %v\n%s", path, text, err, data)
	}
}

func expectNoFiles(t *testing.T, pattern string) {
	t.Helper()
	if found, _ := filepath.Glob(pattern); len(found) > 0 {
		t.Errorf("still there: %q", found)
	}
}

func windowsSpellings(t *testing.T, w windowsUser) {
	for _, spelling := range []string{
		`..\원본\회의록`, `..\원본\회의록\SKILL.md`, `~\원본\회의록`, windowsHome + `\원본\회의록\`,
		`c:/USERS/홍길동/원본/회의록`, `\users\홍길동\원본\회의록`,
	} {
		w.expect(0, "", "install", spelling)
		expectInFile(t, filepath.Join(w.Dir, "skills.yaml"), "  회의록: ../원본/회의록\n")
	}
	expectSameFiles(t, filepath.Join(w.Dir, ".claude/skills/회의록"), filepath.Join(w.Home, "원본/회의록"))

	otherDrive := t.TempDir() // Wine's drive Z is Linux's root
	testenv.WriteFiles(t, otherDrive, koreanSkill("멀리", "본문"))
	w.expect(0, "+ 멀리", "install", "Z:"+strings.ReplaceAll(otherDrive, "/", `\`))
	expectInFile(t, filepath.Join(w.Dir, "skills.yaml"), "Z:"+otherDrive+"/멀리")
	w.expect(0, "Checked 2 skills", "verify")

	w.expect(0, "", "install", "--scope", "claude-ai", "--dir", `\users\홍길동\내보내기`, `..\samples\glossary`)
	expectInFile(t, filepath.Join(w.Home, "내보내기/glossary.zip"), "glossary/SKILL.md")
	w.in(w.Home).expect(2, "your home folder is not a project", "install", `원본\회의록`)
}

func windowsEdits(t *testing.T, w windowsUser) {
	source, installed := filepath.Join(w.Dir, "skills"), filepath.Join(w.Dir, ".claude/skills")
	testenv.WriteFiles(t, source, koreanSkill("Notes", "첫째"))
	w.expect(0, `Installed 1 skill in .claude\skills`, "install", `skills\Notes`)
	testenv.WriteFiles(t, source, koreanSkill("Notes", "둘째"))
	w.expect(0, "Notes", "update")
	expectSameFiles(t, installed, source)

	testenv.WriteFiles(t, installed, map[string]string{"Notes/참고/서식.md": "내 것\n"})
	testenv.WriteFiles(t, source, koreanSkill("Notes", "셋째"))
	w.expect(3, "참고/서식.md", "verify")
	w.expect(0, "내 것", "diff", "notes")
	w.expect(3, "참고/서식.md", "update")
	w.expect(0, `.skillpm\backups\`, "update", "--force")
	expectSameFiles(t, installed, source)
	if kept, _ := filepath.Glob(filepath.Join(w.Dir, ".skillpm/backups/*/Notes/참고/서식.md")); len(kept) == 1 {
		expectInFile(t, kept[0], "내 것")
	} else {
		t.Errorf("the backups are %q", kept)
	}

	// Windows will not move a folder that a program is working in.
	before := testenv.Contents(t, w.Dir)
	w.in(filepath.Join(installed, "Notes")).expect(1, "close any editor or terminal", "remove", "Notes")
	if after := testenv.Contents(t, w.Dir); !maps.Equal(after, before) {
		t.Errorf("a failed removal turned %v into %v", before, after)
	}

	w.expect(0, "./skills/Notes", "list")
	w.expect(0, "loads 1 skill,", "doctor")
	must(t, os.Chmod(filepath.Join(installed, "Notes/SKILL.md"), 0o444))
	w.expect(0, "- Notes", "remove", `NOTES\`)
	expectNoFiles(t, filepath.Join(installed, "*"))
}

func windowsScopes(t *testing.T, w windowsUser) {
	w.expect(0, `~\.claude\skills`, "install", "-g", `..\원본\회의록`)
	expectSameFiles(t, filepath.Join(w.Home, ".claude/skills/회의록"), filepath.Join(w.Home, "원본/회의록"))
	expectInFile(t, filepath.Join(w.Home, "AppData/Roaming/skillpm/skills.yaml"), "~/원본/회의록")
	w.expect(0, "pass  회의록", "verify", "-g")
	w.expect(0, "- 회의록", "remove", "-g", "회의록")
	expectNoFiles(t, filepath.Join(w.Home, ".claude/skills/*"))

	w.expect(0, `claude-ai-export\glossary.zip`, "install", "--scope", "claude-ai", `..\samples\glossary`)
	linux := newUser(t)
	linux.run("skillpm", "install", "--scope", "claude-ai", filepath.Join(w.Home, "samples/glossary"))
	const zip = "claude-ai-export/glossary.zip"
	if got, want := testenv.Contents(t, w.Dir)[zip], testenv.Contents(t, linux.Dir)[zip]; got != want || want == "" {
		t.Errorf("the zip is %s, and on Linux %s", got, want)
	}
}

func windowsHooks(t *testing.T, w windowsUser) {
	w.expect(3, "--allow hooks", "install", `..\원본\kit`)
	expectNoFiles(t, filepath.Join(w.Dir, "*"))
	for _, scope := range []struct{ name, root, script string }{
		{"project", w.Dir, "${CLAUDE_PROJECT_DIR}/.claude/skills/kit/scripts/mark.sh"},
		{"personal", w.Home, "C:/users/홍길동/.claude/skills/kit/scripts/mark.sh"},
	} {
		const before = "{\r\n\t\"env\": {}\r\n}"
		settings := filepath.Join(scope.root, ".claude/settings.json")
		testenv.WriteFiles(t, scope.root, map[string]string{".claude/settings.json": before})
		w.expect(0, "+ kit", "install", `..\원본\kit`, "--allow", "hooks", "--scope", scope.name)
		expectInFile(t, settings, scope.script)
		w.expect(0, "1 subagent: 0 errors, 0 warnings", "doctor")
		w.expect(0, "- kit", "remove", "kit", "--scope", scope.name)
		expectInFile(t, settings, before)
	}
}

func windowsRegistry(t *testing.T, w windowsUser) {
	linux, acme := newUser(t), testenv.ServeRegistry(t, testenv.Anonymous).Host+"/acme"
	w.expect(0, "0 errors", "check", `..\samples`)
	w.expect(0, `dist\meeting-notes-1.2.0.skill`, "pack", `..\samples\meeting-notes`, "-o", `dist\`)
	w.expect(0, "", "pack", `..\samples\glossary`, "-o", `dist\`)
	linux.run("skillpm", "pack", absolute(t, "../testdata/skills/meeting-notes"), "-o", "dist/")
	linux.run("skillpm", "pack", absolute(t, "../testdata/skills/glossary"), "-o", "dist/")
	expectSameFiles(t, filepath.Join(w.Dir, "dist"), filepath.Join(linux.Dir, "dist"))
	w.expect(0, "+ glossary", "install", `dist\glossary-1.0.3.skill`)
	w.expect(0, "- glossary", "remove", "glossary")

	w.expect(0, windowsHome+`\AppData\Roaming\skillpm\skillpm.key`, "keygen")
	w.expect(0, "", "publish", `..\samples`, "--to", acme, "--skip-evals", "no model here")
	w.expect(0, "+ glossary", "install", acme+"/meeting-notes@^1.2")
	w.expect(0, "", "publish", `..\samples\meeting-notes`, "--version", "1.3.0", "--to", acme, "--skip-evals", "no model here")
	w.expect(0, "1.3.0", "update")
	w.expect(0, "verified", "verify", "--key", `..\AppData\Roaming\skillpm\skillpm.pub`)

	// A teammate on Linux gets the same bytes from what Windows locked.
	for _, name := range []string{"skills.yaml", "skills.lock"} {
		data, err := os.ReadFile(filepath.Join(w.Dir, name))
		must(t, err)
		testenv.WriteFiles(t, linux.Dir, map[string]string{name: string(data)})
	}
	linux.run("skillpm", "install", "--locked")
	expectSameFiles(t, filepath.Join(w.Dir, ".claude/skills"), filepath.Join(linux.Dir, ".claude/skills"))

	must(t, os.RemoveAll(filepath.Join(w.Dir, ".claude")))
	w.expect(0, "+ meeting-notes", "install", "--locked", "--offline")
	w.expect(0, "", "cache", "clean")
}

// From npm, Claude Code is a batch file. This one answers with the events in
// the file that the query's first three letters name.
func windowsEvals(t *testing.T, w windowsUser) {
	const events = `{"type": "system", "subtype": "init", "tools": ["Skill"], "skills": ["회의록"]}
{"type": "assistant", "message": {"id": "1", "content": [%s]}}
{"type": "result", "terminal_reason": "completed"}
`
	testenv.WriteFiles(t, w.Dir, koreanSkill("회의록", "본문"))
	testenv.WriteFiles(t, w.Dir, map[string]string{
		"npm/claude.cmd": "@echo off\r\nif \"%1\"==\"--version\" (echo 2.0.0& exit)\r\nset /p query=\r\ntype \"%~dp0%query:~0,3%\"\r\n",
		"npm/yes":        fmt.Sprintf(events, `{"type": "tool_use", "name": "Skill", "input": {"skill": "회의록"}}`),
		"npm/not":        fmt.Sprintf(events, `{"type": "text", "text": "No."}`),
		"claude.json":    `[{"query": "yes, this", "should_trigger": true}, {"query": "not that", "should_trigger": false}]`,
		"api.json":       `[{"query": "MOCK:skill=회의록", "should_trigger": true}, {"query": "날씨", "should_trigger": true}]`,
	})
	w.with("WINEPATH="+windowsHome+`\내 evals\npm`).expect(0, "2/2 passed", "eval", "회의록", "--judge", "claude", "--eval-set", "claude.json")

	model := testenv.StartModel()
	defer model.Close()
	w.with(model.Env()...).expect(3, "1/2 passed", "eval", "회의록", "--eval-set", "api.json", "--report", `보고\evals.xml`)
	expectInFile(t, filepath.Join(w.Dir, "보고/evals.xml"), "날씨")
}

// Releases share blobs, so pushing many at once has the server replace files
// that it is also reading.
func windowsServer(t *testing.T, w windowsUser) {
	host, author := freeAddress(t), newUser(t)
	w.serve("http://"+host+"/healthz", "wine", w.server, "serve", "--data", "자료", "--addr", host)
	w.Stdin = w.run("wine", w.server, "token", "create", "--data", "자료", "--name", "홍길동", "--push", "acme/**")
	w.expect(0, "Logged in", "login", host, "-u", "hong", "--password-stdin")

	for i := range 8 {
		testenv.WriteFiles(t, author.Dir, koreanSkill(fmt.Sprint("notes-", i), "본문"))
	}
	author.Stdin = w.Stdin
	author.run("skillpm", "login", host, "-u", "hong", "--password-stdin")
	author.run("skillpm", "keygen")
	author.run("skillpm", "publish", "--version", "1.0.0", "--to", host+"/acme", "--skip-evals", "no model here")
	w.expect(0, "acme/notes-7", "search", "회의", "--registry", host)
	w.expect(0, "signed:", "install", host+"/acme/notes-7")
	w.expect(0, "Logged out", "logout", host)
}

// Windows has no modes, so nothing that is checked may depend on one.
func windowsModes(t *testing.T, w windowsUser) {
	author, acme := newUser(t), testenv.ServeRegistry(t, testenv.Anonymous).Host+"/acme"
	testenv.WriteFiles(t, author.Dir, koreanSkill("tools", "본문"))
	must(t, os.WriteFile(filepath.Join(author.Dir, "tools/convert"), []byte("\x7fELF"), 0o755))
	must(t, os.WriteFile(filepath.Join(author.Dir, "tools/logo.png"), []byte("\x89PNG\x00"), 0o755))
	author.run("skillpm", "keygen")
	author.run("skillpm", "publish", "--version", "1.0.0", "--to", acme, "--skip-evals", "no model here")
	w.expect(0, "can: scripts", "install", acme+"/tools")
	w.expect(0, "Checked 1 skill", "verify")
}

// atOnce runs skillpm.exe several times together. Each must succeed.
func atOnce(t *testing.T, count int, prepare func(i int) (windowsUser, []string)) {
	t.Helper()
	var group sync.WaitGroup
	for i := range count {
		w, args := prepare(i)
		command := w.command("wine", append([]string{w.program}, args...)...)
		group.Go(func() {
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("skillpm %s: %v\n%s", strings.Join(args, " "), err, output)
			}
		})
	}
	group.Wait()
}

func windowsTakingTurns(t *testing.T, w windowsUser) {
	atOnce(t, 4, func(i int) (windowsUser, []string) {
		return w, []string{"install", `..\원본\회의록`, "--as", fmt.Sprint("회의록", i)}
	})
	w.expect(0, "Checked 4 skills", "verify")
}

// The skill is large, so that one command still reads the cache's copy when
// another has fetched its own.
func windowsSharedCache(t *testing.T, w windowsUser) {
	author, acme := newUser(t), testenv.ServeRegistry(t, testenv.Anonymous).Host+"/acme"
	files := koreanSkill("large", "본문")
	files["large/data.bin"] = strings.Repeat("\x00"+rand.Text(), 1<<19)
	testenv.WriteFiles(t, author.Dir, files)
	author.run("skillpm", "keygen")
	author.run("skillpm", "publish", "large", "--version", "1.0.0", "--to", acme, "--skip-evals", "no model here")
	for round := range 3 {
		w.expect(0, "", "cache", "clean")
		atOnce(t, 4, func(i int) (windowsUser, []string) {
			return w.inProject(t, fmt.Sprint("project ", round, i)), []string{"install", acme + "/large"}
		})
	}
}
