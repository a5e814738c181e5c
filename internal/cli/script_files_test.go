package cli

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
)

func init() {
	scriptCommand("exits CODE PROGRAM [ARG…]", func(ts *testscript.TestScript, args []string) {
		code, err := 0, ts.Exec(args[1], args[2:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = exit.ExitCode(), nil
		}
		ts.Check(err)
		if strconv.Itoa(code) != args[0] {
			ts.Fatalf("the exit code is %d, want %s", code, args[0])
		}
	})
	scriptCommand("cptree FROM TO", func(ts *testscript.TestScript, args []string) {
		ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
	})
	scriptCommand("cmptree DIR DIR", func(ts *testscript.TestScript, args []string) {
		w := worldOf(ts)
		if diff := cmp.Diff(testenv.Contents(w, ts.MkAbs(args[0])), testenv.Contents(w, ts.MkAbs(args[1]))); diff != "" {
			ts.Fatalf("the folders differ (-%s +%s):\n%s", args[0], args[1], diff)
		}
	})
	scriptCommand("snapshot DIR", func(ts *testscript.TestScript, args []string) {
		w, dir := worldOf(ts), ts.MkAbs(args[0])
		w.snapshots[dir] = testenv.Snapshot(w, dir)
	})
	scriptCommand("unchanged DIR", func(ts *testscript.TestScript, args []string) {
		w, dir := worldOf(ts), ts.MkAbs(args[0])
		if diff := cmp.Diff(w.snapshots[dir], testenv.Snapshot(w, dir)); diff != "" {
			ts.Fatalf("%s has changed (-snapshot +now):\n%s", args[0], diff)
		}
	})
	scriptCommand("commit DIR [TAG]", func(ts *testscript.TestScript, args []string) {
		w, dir := worldOf(ts), ts.MkAbs(args[0])
		ts.Setenv("COMMIT", testenv.Commit(w, dir))
		for _, tag := range args[1:] {
			testenv.Git(w, dir, "tag", "--force", tag)
		}
	})
	scriptCommands["executable"] = func(ts *testscript.TestScript, negated bool, files []string) {
		for _, file := range files {
			info, err := os.Stat(ts.MkAbs(file))
			ts.Check(err)
			if runtime.GOOS != "windows" && (info.Mode()&0o100 == 0) != negated {
				ts.Fatalf("%s has the mode %s", file, info.Mode())
			}
		}
	}
}
