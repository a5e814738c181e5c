//go:build e2e

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/signing"
)

const smallSkill = "---\nname: notes\ndescription: Takes notes.\n---\nBody.\n"

// limited prepares skillpm to run under the shell's ulimit.
func (u user) limited(limits string, args ...string) *exec.Cmd {
	return u.command("sh", append([]string{"-c", limits + ` && exec skillpm "$@"`, "sh"}, args...)...)
}

// withMemory caps the heap and the threads' stacks together.
func withMemory(mebibytes int) string {
	return fmt.Sprint("ulimit -s 512 && ulimit -d ", mebibytes<<10)
}

// failsCleanly runs a command that must fail with the given words, and leave
// the user's folder as it was.
func (u user) failsCleanly(command *exec.Cmd, want string) {
	u.t.Helper()
	before := testenv.Contents(u.t, u.Dir)
	output, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != 1 && code != 3 || !strings.Contains(string(output), want) {
		u.t.Errorf("%v: want %q, got exit code %d and %.400s", command.Args, want, code, output)
	}
	if after := testenv.Contents(u.t, u.Dir); !maps.Equal(before, after) {
		u.t.Errorf("%v changed the project from %v to %v", command.Args, before, after)
	}
}

// A limit on the size of files fails a write part-way, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	large := strings.Repeat("x", 100_000)
	for _, file := range []struct{ name, content string }{
		{"notes/large.txt", large},
		{".claude/settings.json", `{"note": "` + large + `"}`},
		{"CLAUDE.md", large},
		{"skills.yaml", "map: true\nskills: {notes: ./notes}\n# " + large},
	} {
		u := newUser(t)
		testenv.WriteFiles(t, u.Dir, map[string]string{"skills.yaml": "map: true\n", "notes/SKILL.md": smallSkill})
		u.run("skillpm", "install", "./notes")
		testenv.WriteFiles(t, u.Dir, map[string]string{
			"notes/SKILL.md": strings.Replace(smallSkill, "Takes", "Keeps", 1), "notes/skillpm.yaml": "hooks: hooks.json", file.name: file.content,
			"notes/hooks.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`,
		})
		for _, blocks := range []int{0, 64} {
			u.failsCleanly(u.limited(fmt.Sprint("ulimit -f ", blocks), "update", "--allow", "hooks", "--force"), "file too large")
		}
		u.run("skillpm", "update", "--allow", "hooks")
		u.run("skillpm", "verify")
	}
}

// unprivileged returns a way to run skillpm as a user whom permissions bind.
func unprivileged(t *testing.T, u user) func(args ...string) *exec.Cmd {
	const nobody = 65534
	if os.Getuid() != 0 {
		return func(args ...string) *exec.Cmd { return u.command("skillpm", args...) }
	}
	must(t, os.Chmod(scratch, 0o755))
	must(t, filepath.WalkDir(filepath.Dir(u.Dir), func(path string, _ fs.DirEntry, err error) error {
		must(t, err)
		return os.Lchown(path, nobody, nobody)
	}))
	return func(args ...string) *exec.Cmd {
		command := u.command("skillpm", args...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return command
	}
}

func TestAReadOnlyFolderLosesNothing(t *testing.T) {
	u := newUser(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{"notes/SKILL.md": smallSkill, "notes/deep/a.md": "a"})
	u.run("skillpm", "install", "./notes", "--agent", "claude-code", "--agent", "codex")
	skillpm := unprivileged(t, u)
	succeeds := func(args ...string) {
		t.Helper()
		if output, err := skillpm(args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", args, err, output)
		}
	}
	for _, folder := range []string{".", ".skillpm", ".claude/skills", ".agents/skills", ".agents/skills/notes"} {
		must(t, os.Chmod(filepath.Join(u.Dir, folder), 0o555))
		u.failsCleanly(skillpm("remove", "notes"), "permission denied")
		succeeds("install") // there is nothing to do
		succeeds("verify")
		must(t, os.Chmod(filepath.Join(u.Dir, folder), 0o755))
	}

	// One inside a skill goes with the skill.
	must(t, os.Chmod(filepath.Join(u.Dir, ".claude/skills/notes/deep"), 0o555))
	succeeds("remove", "notes")
	succeeds("install", "./notes")
}

func TestCtrlCDuringADownloadLeavesNoTrace(t *testing.T) {
	u, asked := newUser(t), make(chan bool, 1)
	server := testenv.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case asked <- true:
		default:
		}
		<-r.Context().Done()
	}))
	for _, source := range []string{server.URL + "/x.zip", server.URL + "/x.git", server.Host + "/acme/notes"} {
		command := u.command("skillpm", "install", source)
		must(t, command.Start())
		<-asked
		must(t, command.Process.Signal(os.Interrupt))
		err := command.Wait()
		entries, _ := os.ReadDir(u.Dir)
		if cached := testenv.Contents(t, u.Home); err == nil || len(entries)+len(cached) > 0 {
			t.Errorf("%s: got %v, and it left %v and %v", source, err, entries, cached)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// bombs returns a zip and a tar.gz, each with a skill and count more files.
func bombs(t *testing.T, count int, size int64, suffix string) (zipped, tarred string) {
	var zipData, tarData bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&tarData, gzip.BestSpeed)
	zipWriter, tarWriter := zip.NewWriter(&zipData), tar.NewWriter(compressed)
	add := func(name string, size int64, content io.Reader) {
		entry, err := zipWriter.CreateHeader(&zip.FileHeader{Name: name, Method: uint16(min(size, 1)) * zip.Deflate})
		must(t, err)
		must(t, tarWriter.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}))
		_, err = io.CopyN(io.MultiWriter(entry, tarWriter), content, size)
		must(t, err)
	}
	add("SKILL.md", int64(len(smallSkill)), strings.NewReader(smallSkill))
	for i := range count {
		add(fmt.Sprint(i, suffix), size, zeros{})
	}
	for _, writer := range []io.Closer{zipWriter, tarWriter, compressed} {
		must(t, writer.Close())
	}
	return zipData.String(), tarData.String()
}

// refusesQuickly goes by processor time, which other work does not stretch.
func (u user) refusesQuickly(name, want string, args ...string) {
	u.t.Helper()
	command := u.limited(withMemory(256), args...)
	u.failsCleanly(command, want)
	spent := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	if u.t.Logf("%s: %v", name, spent); spent > time.Second {
		u.t.Errorf("%s took more than a second", name)
	}
}

func TestArchivesPastALimitAreRefusedQuickly(t *testing.T) {
	u := newUser(t)
	for name, bomb := range map[string]struct {
		count  int
		size   int64
		suffix string
	}{
		"one large file":   {1, 129 << 20, ""},
		"many large files": {30, 10 << 20, ""},
		"many files":       {5001, 0, ""},
		"many entries":     {100_000, 0, ""},
		"implied folders":  {20_000, 0, strings.Repeat("/d", 120)},
		"long names":       {200, 0, strings.Repeat("x", 60_000)},
		"deep":             {1, 0, strings.Repeat("/d", 20_000)},
	} {
		zipped, tarred := bombs(t, bomb.count, bomb.size, bomb.suffix)
		for file, data := range map[string]string{"x.zip": zipped, "x.tar.gz": tarred} {
			testenv.WriteFiles(t, u.Home, map[string]string{file: data})
			u.refusesQuickly(name+" in "+file, "limit of", "install", filepath.Join(u.Home, file))
		}
	}
}

func TestYAMLPastALimitIsRefusedQuickly(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	var keys strings.Builder
	for i := range 80_000 {
		fmt.Fprintf(&keys, "k%d: x\n", i)
	}
	for name, text := range map[string]string{
		"aliases": laughs,
		"keys":    keys.String(),
		"nesting": "a: " + strings.Repeat("[", 450_000) + strings.Repeat("]", 450_000) + "\n",
		"values":  "a: [" + strings.Repeat("x,", 490_000) + "]\n",
		"commas":  "a: [" + strings.Repeat("x,", 1_040_000) + "]\n",
		"pairs":   "a: {" + strings.Repeat("x,", 199_000) + "}\n",
		"size":    "a: " + strings.Repeat("x", 3<<20) + "\n",
	} {
		for _, file := range []string{"skills.yaml", "skills.lock", "skills.policy.yaml", "notes/skillpm.yaml", "notes/SKILL.md"} {
			u, content := newUser(t), text
			if file == "notes/SKILL.md" {
				content = "---\ndescription: Takes notes.\n" + text + "---\n"
			}
			testenv.WriteFiles(t, u.Dir, map[string]string{"skills.yaml": "", "notes/SKILL.md": smallSkill})
			testenv.WriteFiles(t, u.Dir, map[string]string{file: content})
			u.refusesQuickly(name+" in "+file, filepath.Base(file), "install", "./notes")
		}
	}
}

// The cap counts what the Go runtime maps and never touches, so it leaves well
// under the size of the file for the heap.
func TestMemoryDoesNotGrowWithAFile(t *testing.T) {
	u := newUser(t)
	registry, files := startDockerRegistry(t), testenv.ServeFiles(t, u.Home)
	notes := filepath.Join(u.Home, "notes")
	testenv.WriteFiles(t, notes, map[string]string{"SKILL.md": smallSkill, "large.txt": strings.Repeat("가나다 abc\n", 9<<20)}) // 126 MiB
	run := func(u user, args ...string) {
		t.Helper()
		if output, err := u.limited(withMemory(160), args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%.400s", args, err, output)
		}
	}
	archive := filepath.Join(u.Home, "notes.skill")
	// Not keygen's kind of key, which takes 64 MiB to decrypt.
	key, err := signing.GenerateKey()
	must(t, err)
	plain, err := key.PlainPEM()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(u.Dir, "key.key"), plain, 0o600))
	run(u, "pack", notes, "--version", "1.0.0", "-o", archive)
	run(u, "publish", notes, "--version", "1.0.0", "--to", registry+"/acme", "--key", "key.key", "--skip-evals", "a test")
	testenv.Commit(t, notes)
	repository := testenv.ServeGit(t, u.Home, true).URL + "/notes.git"
	for _, source := range []string{notes, archive, files.URL + "/notes.skill", registry + "/acme/notes", repository} {
		project := u.in(t.TempDir())
		for _, args := range [][]string{{"install", source}, {"verify"}, {"remove", "notes"}} {
			run(project, args...)
		}
	}
}
