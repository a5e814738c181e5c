//go:build e2e && unix

package e2e

import (
	"bufio"
	"maps"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

// demoUser has only what the README asks for and the commands of any POSIX
// system, and shares this test's Go caches.
func demoUser(t *testing.T) (u user, temporary string) {
	t.Helper()
	output, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "CGO_ENABLED", "CC").Output()
	must(t, err)
	settings := strings.Split(string(output), "\n")
	programs := []string{"go", "git", "make", "sh", "cat", "cp", "dirname", "env", "mkdir", "mktemp", "rm", "sed", "sleep"}
	if settings[2] == "1" { // without its C compiler, Go would compile every package afresh
		programs = append(programs, settings[3], "as", "ld")
	}
	temporary = t.TempDir()
	u = newUser(t).in("..").with("PATH="+testenv.Path(t, t.TempDir(), programs...), "TMPDIR="+temporary,
		"GOCACHE="+settings[0], "GOMODCACHE="+settings[1], "GOTMPDIR="+t.TempDir())
	u.run("go", "telemetry", "off") // or Go itself would write to the home folder
	return u, temporary
}

func requireDemoIsGone(t *testing.T, temporary, output string) {
	t.Helper()
	left, err := os.ReadDir(temporary)
	must(t, err)
	if len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
	address := regexp.MustCompile(`It is at http://(\S+)`).FindStringSubmatch(output)
	if address == nil {
		t.Fatalf("the demo named no registry:\n%s", output)
	}
	if connection, err := net.Dial("tcp", address[1]); err == nil {
		connection.Close()
		t.Errorf("the registry at %s is still running", address[1])
	}
}

func TestDemoRunsAndLeavesNothing(t *testing.T) {
	u, temporary := demoUser(t)
	home := testenv.Snapshot(t, u.Home)
	output := u.with("SKILLPM_KEY=not a key").run("make", "demo")
	for _, want := range []string{"$ skillpm keygen", "$ skillpm install --locked", "verified: acme-release", "Checked 2 skills", "\nidentical\n"} {
		if !strings.Contains(output, want) {
			t.Errorf("the demo did not print %q:\n%s", want, output)
		}
	}
	requireDemoIsGone(t, temporary, output)
	if after := testenv.Snapshot(t, u.Home); !maps.Equal(home, after) {
		t.Errorf("the home folder was %v, and is %v", home, after)
	}
}

func TestDemoCleansUpAfterCtrlC(t *testing.T) {
	u, temporary := demoUser(t)
	demo := u.command("make", "demo")
	demo.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a terminal signals the whole group
	stdout, err := demo.StdoutPipe()
	must(t, err)
	must(t, demo.Start())
	var output strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if strings.HasPrefix(lines.Text(), "$ skillpm keygen") {
			must(t, syscall.Kill(-demo.Process.Pid, syscall.SIGINT))
		}
	}
	if err := demo.Wait(); err == nil || strings.Contains(output.String(), "$ skillpm verify") {
		t.Errorf("the demo went on after Ctrl-C:\n%s", &output)
	}
	requireDemoIsGone(t, temporary, output.String())
}
