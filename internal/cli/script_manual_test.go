package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
	server "github.com/skillpm/skillpm/registry/server/command"
)

// A standIn is text in the manual, and what a test uses in its place.
type standIn struct{ shown, used string }

func init() {
	scriptPrograms["skillpm-registry"] = func() { os.Exit(server.Main()) }
	scriptCommand("start-registry NAME FLAG…", func(ts *testscript.TestScript, args []string) {
		ts.Setenv(args[0], startRegistry(ts, "skillpm-registry serve "+strings.Join(args[1:], " ")))
	})
	scriptCommand("stand-in TEXT REPLACEMENT", func(ts *testscript.TestScript, args []string) {
		w := worldOf(ts)
		w.standIns = append(w.standIns, standIn{args[0], args[1]})
	})
	scriptCommand("follow PAGE [HEADING]", follow)
}

// follow does what a reader does: it saves each block that has a title as that
// file, and types each command.
func follow(ts *testscript.TestScript, args []string) {
	p, err := readPage(filepath.Join("../..", args[0]))
	ts.Check(err)
	followed := 0
	for _, block := range p.blocks {
		if len(args) > 1 && block.heading != args[1] {
			continue
		}
		if block.file != "" {
			writeFile(ts, worldOf(ts).asUsed(block.file), worldOf(ts).asUsed(block.text))
			followed++
		}
		for _, step := range block.steps() {
			typeIn(ts, step)
			followed++
		}
	}
	if followed == 0 {
		ts.Fatalf("there is nothing to follow in %s", strings.Join(args, ", "))
	}
}

// typeIn runs a step in a shell. It must fail if the manual shows an error, and
// only then; and it must print what the manual shows, if that is anything.
func typeIn(ts *testscript.TestScript, s step) {
	w := worldOf(ts)
	ts.Logf("$ %s", s.command)
	if serve, ok := strings.CutSuffix(s.command, " &"); ok && strings.HasPrefix(serve, "skillpm-registry serve") {
		w.standIns = append(w.standIns, standIn{"127.0.0.1:5050", startRegistry(ts, serve)})
		return
	}
	if dir, ok := strings.CutPrefix(s.command, "cd "); ok {
		ts.Check(ts.Chdir(dir))
		return
	}
	err := ts.Exec("sh", "-c", "exec 2>&1; "+w.asUsed(s.command))
	if showsError := strings.Contains("\n"+s.output, "\nerror: "); showsError != (err != nil) {
		ts.Fatalf("the command ended with %v, and the manual shows:\n%s", err, s.output)
	}
	if s.output == "" {
		return
	}
	// An ellipsis stands for any text. The width of a column does not count,
	// since a stand-in changes it.
	pattern := strings.ReplaceAll(regexp.QuoteMeta(unaligned(w.asUsed(s.output))), "…", ".*")
	if !regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(unaligned(ts.ReadFile("stdout"))) {
		ts.Fatalf("the manual shows other output:\n%s", s.output)
	}
}

func (w *world) asUsed(text string) string {
	for _, standIn := range w.standIns {
		text = strings.ReplaceAll(text, standIn.shown, standIn.used)
	}
	return text
}

func unaligned(text string) string {
	return regexp.MustCompile(` +`).ReplaceAllString(strings.TrimSpace(text), " ")
}

// startRegistry runs a `skillpm-registry serve` command on a free port until the
// script ends, and returns its address.
func startRegistry(ts *testscript.TestScript, command string) string {
	log := filepath.Join(worldOf(ts).TempDir(), "log")
	testenv.WriteFiles(worldOf(ts), filepath.Dir(log), map[string]string{"log": ""})
	command = strings.Replace(command, " --log-level warn", "", 1) // the address is logged as info
	ts.Check(ts.Exec("sh", "-c", command+` --addr 127.0.0.1:0 >"$0" 2>&1 & echo $!`, log))
	id, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile("stdout")))
	ts.Check(err)
	process, err := os.FindProcess(id)
	ts.Check(err)
	ts.Defer(func() { _ = process.Kill() }) // it may have ended already

	listening := regexp.MustCompile(`msg=listening url=http://(\S+) `)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if found := listening.FindStringSubmatch(ts.ReadFile(log)); found != nil {
			return found[1]
		}
		if strings.HasPrefix(ts.ReadFile(log), "error: ") {
			break
		}
	}
	ts.Fatalf("the registry did not start:\n%s", ts.ReadFile(log))
	return ""
}
