package testenv

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// gitSettings gives git an identity and keeps the system's configuration out.
func gitSettings() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), // Windows programs cannot open a socket without it
	}
}

// Git runs git in dir, untouched by the developer's configuration, and returns
// its trimmed output.
func Git(t T, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command("git", args...)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(gitSettings(), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// Commit commits everything in dir and returns the commit's hash. If dir is not
// yet a repository, it becomes one, on the branch main.
func Commit(t T, dir string) string {
	t.Helper()
	Git(t, dir, "-c", "init.defaultBranch=main", "init", "--quiet")
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message", "Change the files")
	return Git(t, dir, "rev-parse", "HEAD")
}

// ServeGit serves the repositories under dir with git's own HTTP backend. The
// one in dir/NAME, bare or not, is at URL/NAME.git. With filter false it is a
// server that cannot do partial clones.
func ServeGit(t T, dir string, filter bool) *Server {
	t.Helper()
	git, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Dir: dir, Stderr: io.Discard, Env: append(gitSettings(),
		"GIT_PROJECT_ROOT="+dir, "GIT_HTTP_EXPORT_ALL=1",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=uploadpack.allowFilter", "GIT_CONFIG_VALUE_0="+strconv.FormatBool(filter),
	)}
	return Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// CGI needs a body's length, and git sends long ones in chunks.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r = r.Clone(r.Context())
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		r.URL.Path = strings.Replace(r.URL.Path, ".git/", "/", 1) // git tries NAME/.git, NAME and NAME.git
		backend.ServeHTTP(w, r)
	}))
}
