package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
)

func init() {
	scriptCommand("serve-registry NAME [AUTH]", func(ts *testscript.TestScript, args []string) {
		w := worldOf(ts)
		w.servers[args[0]] = testenv.ServeRegistry(w, testenv.Auth(strings.Join(args[1:], "")))
		ts.Setenv(args[0], w.servers[args[0]].Host)
	})
	scriptCommand("serve-git NAME DIR [nofilter]", func(ts *testscript.TestScript, args []string) {
		w := worldOf(ts)
		w.servers[args[0]] = testenv.ServeGit(w, ts.MkAbs(args[1]), !slices.Contains(args[2:], "nofilter"))
		ts.Setenv(args[0], w.servers[args[0]].URL)
	})
	scriptCommand("serve-files NAME DIR", func(ts *testscript.TestScript, args []string) {
		w := worldOf(ts)
		w.servers[args[0]] = testenv.ServeFiles(w, ts.MkAbs(args[1]))
		ts.Setenv(args[0], w.servers[args[0]].URL)
	})
	scriptCommand("halt NAME", func(ts *testscript.TestScript, args []string) {
		serverNamed(ts, args[0]).Stop()
	})
	scriptCommand("outage NAME STATUS TIMES", func(ts *testscript.TestScript, args []string) {
		status, err := strconv.Atoi(args[1])
		ts.Check(err)
		times, err := strconv.Atoi(args[2])
		ts.Check(err)
		serverNamed(ts, args[0]).Fail(status, times)
	})
	scriptCommand("requests NAME [COUNT]", func(ts *testscript.TestScript, args []string) {
		requests := serverNamed(ts, args[0]).TakeRequests()
		fmt.Fprint(ts.Stdout(), strings.Join(append(requests, ""), "\n"))
		if len(args) > 1 && strconv.Itoa(len(requests)) != args[1] {
			ts.Fatalf("there were %d requests, want %s", len(requests), args[1])
		}
	})
}

func serverNamed(ts *testscript.TestScript, name string) *testenv.Server {
	server, ok := worldOf(ts).servers[name]
	if !ok {
		ts.Fatalf("no server is named %s", name)
	}
	return server
}
