//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

// windowsHome is the home folder of the user under Wine, as Windows spells it.
const windowsHome = `C:\users\홍길동`

// A windowsUser runs the Windows build under Wine. Home and Dir are Linux's
// names for folders on its drive C. There is no git there, and Wine can make
// neither links nor junctions.
type windowsUser struct {
	user
	program, server string
}

// startWine makes a Windows of its own, which lasts until the test ends.
func startWine(t *testing.T) windowsUser {
	t.Helper()
	prefix := t.TempDir()
	u := newUser(t).with("WINEPREFIX="+prefix, "USER=홍길동", "WINEDEBUG=-all,err+all", "DOCKER_CONFIG=",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=") // or Wine would fetch Mono and Gecko
	u.Home = filepath.Join(prefix, "drive_c", "users", "홍길동")

	stop := exec.Command(program(t, "wineserver"), "--kill")
	stop.Env = u.Env
	t.Cleanup(func() { must(t, stop.Run()) })
	// These two leave programs running, which must not inherit a pipe.
	must(t, u.command("wineserver", "--persistent").Run())
	must(t, u.command("wine", "wineboot", "--init").Run())

	library := filepath.Join(prefix, "drive_c", "windows", "system32", "bcryptprimitives.dll")
	if _, err := os.Stat(library); err != nil {
		u.run("x86_64-w64-mingw32-ld", "--shared", "--entry", "0", "-o", library, absolute(t, "testdata/wine/bcryptprimitives.def"))
	}
	bin := buildForWine(t)
	return windowsUser{u, filepath.Join(bin, "skillpm.exe"), filepath.Join(bin, "skillpm-registry.exe")}
}

// buildForWine compiles both programs, with testdata/wine/delete.go added, and
// returns their folder.
func buildForWine(t *testing.T) string {
	t.Helper()
	dir, shim := t.TempDir(), absolute(t, "testdata/wine/delete.go")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		absolute(t, "../cmd/skillpm/delete.go"):          shim,
		absolute(t, "../cmd/skillpm-registry/delete.go"): shim,
	}})
	must(t, err)
	testenv.WriteFiles(t, dir, map[string]string{"overlay.json": string(overlay)})
	command := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", dir,
		"-ldflags", "-s -checklinkname=0 "+policyFlag("C:/policy.yaml"), "../cmd/...")
	command.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return dir
}

// inProject returns the same user in a subtest, working in a new folder in their home.
func (w windowsUser) inProject(t *testing.T, name string) windowsUser {
	t.Helper()
	w.t, w.Dir = t, filepath.Join(w.Home, name)
	must(t, os.MkdirAll(w.Dir, 0o777))
	return w
}

func (w windowsUser) in(dir string) windowsUser {
	w.Dir = dir
	return w
}

func (w windowsUser) with(settings ...string) windowsUser {
	w.user = w.user.with(settings...)
	return w
}

// expect runs skillpm.exe, and requires an exit code and some text on either stream.
func (w windowsUser) expect(code int, text string, args ...string) {
	w.t.Helper()
	result := w.try("wine", append([]string{w.program}, args...)...)
	if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, text) {
		w.t.Fatalf("skillpm %s: want exit code %d and %q, got %d\n%s%s", strings.Join(args, " "), code, text, result.Code, result.Stdout, result.Stderr)
	}
}
