//go:build e2e

// Package e2e tries the built programs against real outside programs and
// published skills. .ci/run installs what it needs; a test fails, rather than
// skips, when something is missing.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// scratch holds what all tests share. TestMain sets it.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "skillpm-e2e"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// build compiles everything in cmd, the first time that a test needs it. The
// programs look for the organisation's policy in scratch, not in the system's
// folder.
var build = sync.OnceValue(func() error {
	output, err := exec.Command("go", "build", "-ldflags", policyFlag(filepath.Join(scratch, "policy.yaml")), "-o", scratch, "../cmd/...").CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
})

// policyFlag returns the linker's flag that moves the organisation's policy to path.
func policyFlag(path string) string {
	return "-X 'github.com/skillpm/skillpm/signing/policy.organisationFile=" + path + "'"
}

// program returns the path of one of our programs, or of another from PATH.
func program(t *testing.T, name string) string {
	t.Helper()
	if strings.HasPrefix(name, "skillpm") {
		must(t, build())
		name = filepath.Join(scratch, name)
	}
	path, err := exec.LookPath(name)
	must(t, err)
	return path
}

// folderFromEnv returns the folder that a variable such as SKILLPM_TEST_DATA names.
func folderFromEnv(t *testing.T, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		t.Fatalf("set %s to the absolute path of a folder; it is %q", variable, dir)
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}

// A user has an empty home folder, a folder to work in, and a PATH of their own.
type user struct {
	t     *testing.T
	Home  string
	Dir   string
	Env   []string
	Stdin string
}

// newUser returns a user whose PATH holds skillpm, git, sh and the named programs.
func newUser(t *testing.T, programs ...string) user {
	t.Helper()
	u := user{t: t, Home: t.TempDir(), Dir: t.TempDir()}
	var paths []string
	for _, name := range append([]string{"skillpm", "git", "sh"}, programs...) {
		paths = append(paths, program(t, name))
	}
	slices.Sort(paths)
	path := testenv.Path(t, t.TempDir(), slices.Compact(paths)...)
	u.Env = append(testenv.Home(t, u.Home), "PATH="+path, "TMPDIR="+t.TempDir(), "LANG=C.UTF-8")
	return u
}

// in returns the same user, working in another folder.
func (u user) in(dir string) user {
	u.Dir = dir
	return u
}

// with returns the same user with more settings, each NAME=VALUE.
func (u user) with(settings ...string) user {
	u.Env = slices.Concat(u.Env, settings)
	return u
}

// command prepares a program to run as the user, for at most five minutes.
func (u user) command(name string, args ...string) *exec.Cmd {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 5*time.Minute)
	u.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program(u.t, name), args...)
	command.Dir, command.Env, command.Stdin = u.Dir, u.Env, strings.NewReader(u.Stdin)
	return command
}

// An outcome is how a program ended.
type outcome struct {
	Stdout, Stderr string
	Code           int
}

// try runs a program, which may fail.
func (u user) try(name string, args ...string) outcome {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	command := u.command(name, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(u.t, err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// run runs a program that must succeed, and returns its stdout.
func (u user) run(name string, args ...string) string {
	u.t.Helper()
	result := u.try(name, args...)
	if result.Code != 0 {
		u.t.Fatalf("%s %s: exit code %d\n%s%s", name, strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// serve runs a server until the test ends, and returns once url answers.
func (u user) serve(url, name string, args ...string) {
	u.t.Helper()
	var output bytes.Buffer
	command := u.command(name, args...)
	command.Stdout, command.Stderr = &output, &output
	must(u.t, command.Start())
	stop := sync.OnceFunc(func() {
		_ = command.Process.Kill() // it may have ended already
		_ = command.Wait()
	})
	u.t.Cleanup(stop)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			response.Body.Close()
			return
		}
	}
	stop()
	u.t.Fatalf("%s did not answer at %s:\n%s", name, url, &output)
}

// freeAddress returns a HOST:PORT on loopback that nothing listens on.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startDockerRegistry starts an empty docker-registry and returns its HOST:PORT.
func startDockerRegistry(t *testing.T) string {
	t.Helper()
	u, address := newUser(t), freeAddress(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{"config.yaml": fmt.Sprintf(`
version: 0.1
log: {level: error, accesslog: {disabled: true}}
http: {addr: %q}
storage: {filesystem: {rootdirectory: %q}}
`, address, t.TempDir())})
	u.serve("http://"+address+"/v2/", "docker-registry", "serve", "config.yaml")
	return address
}
