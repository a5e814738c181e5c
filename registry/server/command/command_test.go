package command_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/registry/server/command"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skillpm-registry": func() { os.Exit(command.Main()) }})
}

func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// exits CODE ARG… runs skillpm-registry and requires that exit code.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code := 0
			if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("skillpm-registry", args[1:]...)); failed {
				code = exit.ExitCode()
			}
			if strconv.Itoa(code) != args[0] {
				ts.Fatalf("the exit code is %d, want %s", code, args[0])
			}
		},
	}})
}
