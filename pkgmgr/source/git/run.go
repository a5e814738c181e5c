// Package git reads commits of a remote repository through the system's git,
// so that the user's credentials, proxies and URL rewrites all apply.
//
// It fetches one commit with no file contents, then the contents that are
// wanted in a batch, so one skill of a huge repository costs little. It reads
// blobs and never checks out, so no attribute, filter or line-ending setting
// can change a byte, and no hook or submodule comes into play.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/launcher"
)

// stallLimit is how long git may go without a word. Asked for progress, it
// speaks every second while anything moves.
const stallLimit = 60 * time.Second

// Limits on what git prints. The longest output is the list of a commit's files,
// at about 100 bytes for each.
const (
	maxOutput   = 64 << 20
	maxMessages = 4 << 20
)

// ErrNoRepository is one error for two causes, which servers do not tell apart.
var ErrNoRepository = errors.New("does not exist, or git has no credentials for it")

var errStalled = fmt.Errorf("no answer for %v", stallLimit)

// command returns git, set to work in the repository at dir, if any.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	// Inside a git hook these point at the user's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH"}, name)
	})
	// A mistyped repository looks private to git, which would ask for a password.
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_LITERAL_PATHSPECS=1",
		"LC_MESSAGES=C", "LANGUAGE=C", "GIT_DIR="+cmp.Or(dir, os.DevNull))
	// Git's HTTP helper outlives a git that is killed, so it needs a limit of its own.
	cmd.Env = append(cmd.Env, "GIT_HTTP_LOW_SPEED_LIMIT=1", fmt.Sprint("GIT_HTTP_LOW_SPEED_TIME=", int(stallLimit.Seconds())))
	cmd.WaitDelay = time.Second
	launcher.CancelWithChildren(cmd)
	return cmd
}

// run returns what git printed. Its error is about address.
func run(ctx context.Context, dir, address string, stdin io.Reader, args ...string) (_ string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()

	out := &watched{limit: maxOutput, watchdog: watchdog, stop: cancel}
	messages := &watched{limit: maxMessages, watchdog: watchdog, stop: cancel}
	cmd := command(ctx, dir, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, out, messages
	// An ssh connection that outlives git, to be shared, keeps the pipes open.
	if err = cmd.Run(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out.text.String(), nil
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = fault.New("git is needed for %s, and is not on PATH", address).Hint("install git")
	case ctx.Err() != nil:
		err = fmt.Errorf("%s: %w", address, context.Cause(ctx))
	default:
		err = explain(address, messages.text.String(), err)
	}
	return "", err
}

// watched collects output, and holds off the watchdog while there is any.
type watched struct {
	text     strings.Builder
	limit    int
	watchdog *time.Timer
	stop     context.CancelCauseFunc
}

func (w *watched) Write(p []byte) (int, error) {
	if w.text.Len() > w.limit {
		err := fmt.Errorf("git printed more than the limit of %d MiB", w.limit>>20)
		w.stop(err)
		return 0, err
	}
	w.watchdog.Reset(stallLimit)
	return w.text.Write(p)
}

// explain turns git's messages into one line about the cause.
func explain(address, messages string, exit error) error {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(messages, phrase) })
	}
	if has("could not read Username", "Authentication failed", "' not found", "Repository not found",
		"does not appear to be a git repository", "repository not exported", "Permission denied (") {
		return fault.New("the repository %s %w", address, ErrNoRepository).
			Hint("check the spelling, then try `git ls-remote %s`", address)
	}
	return fmt.Errorf("%s: %w", address, causeIn(messages, exit))
}

func causeIn(messages string, exit error) error {
	var causes []string
	for _, line := range strings.FieldsFunc(messages, func(r rune) bool { return r == '\n' || r == '\r' }) {
		for _, prefix := range []string{"fatal: ", "error: ", "ssh: ", "Host key "} {
			if strings.HasPrefix(line, prefix) {
				causes = append(causes, strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: "))
			}
		}
	}
	if len(causes) == 0 {
		return fmt.Errorf("git failed: %w", exit)
	}
	// After a URL rewrite, git's "unable to access 'URL': " may hold a token.
	cause := causes[0]
	if _, rest, ok := strings.Cut(cause, "': "); ok && strings.HasPrefix(cause, "unable to access") {
		cause = rest
	}
	return errors.New(strings.TrimSuffix(cause, ":"))
}
