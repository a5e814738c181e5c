package testenv

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Home makes dir a user's home folder and returns the environment that says so,
// apart from PATH. On every system the configuration is in dir/.config and the
// cache in dir/.cache. A request for any host but loopback meets a proxy that
// refuses it.
func Home(t T, dir string) []string {
	t.Helper()
	config, cache := filepath.Join(dir, ".config"), filepath.Join(dir, ".cache")
	check(t, os.MkdirAll(dir, 0o777))
	if runtime.GOOS == "darwin" {
		for name, target := range map[string]string{"Application Support": config, "Caches": cache} {
			check(t, os.MkdirAll(target, 0o777))
			check(t, os.MkdirAll(filepath.Join(dir, "Library"), 0o777))
			check(t, os.Symlink(target, filepath.Join(dir, "Library", name)))
		}
	}
	proxy := Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "tests stay on loopback", http.StatusForbidden)
	}))
	return append(gitSettings(),
		"HOME="+dir, "USERPROFILE="+dir,
		"XDG_CONFIG_HOME="+config, "APPDATA="+config,
		"XDG_CACHE_HOME="+cache, "LOCALAPPDATA="+cache,
		"DOCKER_CONFIG="+filepath.Join(dir, ".docker"),
		"HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1,localhost,::1",
	)
}

// UseHome gives the test's own process a new [Home], and returns its folder.
func UseHome(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	cleared := []string{"CLAUDE_CONFIG_DIR=", "SKILLPM_KEY=", "SKILLPM_KEY_PASSWORD=", "ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN=", "ANTHROPIC_BASE_URL="}
	for _, setting := range append(Home(t, dir), cleared...) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return dir
}

// Path returns a PATH that offers only the named programs, linked into dir. It
// keeps a test from finding the developer's claude or credential helpers.
func Path(t T, dir string, programs ...string) string {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o777))
	path := dir
	for _, name := range programs {
		program, err := exec.LookPath(name)
		check(t, err)
		if runtime.GOOS == "windows" { // where a program needs the libraries beside it
			path += ";" + filepath.Dir(program)
			continue
		}
		check(t, os.Symlink(program, filepath.Join(dir, filepath.Base(name))))
	}
	return path
}
