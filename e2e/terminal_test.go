//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A screen is a real terminal, 80 by 24, in a tmux server of its own.
type screen struct {
	user   user
	socket string
}

func openScreen(u user, shell string, args ...string) screen {
	u.t.Helper()
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	must(u.t, err)
	s := screen{u.with("TERM=xterm-256color", "SHELL=/bin/sh", "PS1=ready>"), filepath.Join(dir, "socket")}
	s.tmux(append([]string{"new-session", "-d", "-x", "80", "-y", "24", program(u.t, shell)}, args...)...)
	u.t.Cleanup(func() {
		must(u.t, exec.Command("tmux", "-S", s.socket, "kill-server").Run())
		must(u.t, os.RemoveAll(dir))
	})
	s.await("ready>")
	return s
}

func (s screen) tmux(args ...string) string {
	s.user.t.Helper()
	return s.user.run("tmux", append([]string{"-u", "-f", os.DevNull, "-S", s.socket}, args...)...)
}

// press sends text, or keys by tmux's names for them.
func (s screen) press(keys ...string) {
	s.user.t.Helper()
	s.tmux(append([]string{"send-keys", "--"}, keys...)...)
}

// await returns the screen once it shows text.
func (s screen) await(text string) string {
	s.user.t.Helper()
	var shown string
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if shown = s.tmux("capture-pane", "-p"); strings.Contains(shown, text) {
			return shown
		}
	}
	s.user.t.Fatalf("the screen never showed %q:\n%s", text, shown)
	return ""
}

// completions maps what is typed before Tab to the line after it.
func completions() map[string]string {
	return map[string]string{
		"skillpm remove 회":          "skillpm remove 회의록",
		"skillpm cac":               "skillpm cache",
		"skillpm --json cache cl":   "skillpm --json cache clean",
		"skillpm cache dir --verb":  "skillpm cache dir --verbose",
		"skillpm completion po":     "skillpm completion powershell",
		"skillpm --scope pers":      "skillpm --scope personal",
		"skillpm --scope=cl":        "skillpm --scope=claude-ai",
		"skillpm --policy ./strict": "skillpm --policy ./strict.yaml",
	}
}

func completingUser(t *testing.T) user {
	t.Helper()
	u := newUser(t, "ls", "dirname") // for fish's file names, and conda's pwsh
	testenv.WriteFiles(t, u.Dir, map[string]string{"strict.yaml": "", "notes/SKILL.md": "---\nname: 회의록\ndescription: 회의를 정리합니다\n---\n"})
	u.run("skillpm", "install", "./notes")
	return u
}

func TestShellsComplete(t *testing.T) {
	for shell, args := range map[string][]string{
		"bash": {"--rcfile", "rc.bash"},
		"zsh":  {"--no-globalrcs"},
		"fish": {"--no-config", "--init-command", "set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready>'; end; skillpm completion fish | source"},
	} {
		t.Run(shell, func(t *testing.T) {
			u := completingUser(t)
			testenv.WriteFiles(t, u.Dir, map[string]string{"rc.bash": `PS1='ready>'; eval "$(skillpm completion bash)"`})
			testenv.WriteFiles(t, u.Home, map[string]string{".zshrc": "autoload compinit; compinit -D -u; source <(skillpm completion zsh)"})
			s := openScreen(u, shell, args...)
			for typed, want := range completions() {
				s.press("C-u", typed, "Tab")
				s.await(want)
			}
		})
	}
}

func TestPowerShellCompletes(t *testing.T) {
	script := "skillpm completion powershell | Out-String | Invoke-Expression\n"
	var want []string
	for typed, completed := range completions() {
		script += "$line = '" + typed + "'; $found = TabExpansion2 $line $line.Length\n" +
			"$line.Substring(0, $found.ReplacementIndex) + $found.CompletionMatches.CompletionText\n"
		want = append(want, completed)
	}
	u := completingUser(t).with("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1")
	if got := strings.TrimSpace(u.run("pwsh", "-NoProfile", "-Command", script)); got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func TestPickerInstallsWhatIsTicked(t *testing.T) {
	u := newUser(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{
		"many/a/SKILL.md": "---\nname: 회의록\ndescription: 회의를 정리합니다\n---\n",
		"many/b/SKILL.md": "---\nname: 번역\ndescription: 한국어로 옮깁니다\n---\n",
		"many/c/SKILL.md": "---\nname: pdf\ndescription: Fills forms\n---\n",
	})
	s := openScreen(u, "sh")
	s.press("skillpm install ./many; echo code $?", "Enter")
	s.await("3 of 3 match")
	s.press("Escape")
	s.await("code 130")

	s.press("skillpm install ./many; echo code $?", "Enter")
	s.await("3 of 3 match")
	s.press("회의", "Space", "C-u", "forms", "Space")
	t.Log(s.await("1 of 3 match, 2 ticked"))
	s.press("Enter")
	t.Log(s.await("code 0"))
	if installed := testenv.Contents(t, filepath.Join(u.Dir, ".claude", "skills")); installed["회의록/SKILL.md"] == "" ||
		installed["pdf/SKILL.md"] == "" || installed["번역/SKILL.md"] != "" {
		t.Errorf("installed %v", installed)
	}
}

func TestSlowWorkShowsProgressUntilInterrupted(t *testing.T) {
	server := testenv.ServeGit(t, t.TempDir(), true)
	server.Delay(time.Hour)
	s := openScreen(newUser(t), "sh")
	s.press("skillpm install "+server.URL+"/skills.git", "Enter")
	t.Log(s.await("Fetching"))
	s.press("C-c")
	if shown := s.await("error: interrupted"); strings.Contains(shown, "Fetching") {
		t.Errorf("the progress line was left behind:\n%s", shown)
	}
}

func TestPasswordIsNotEchoed(t *testing.T) {
	registry := testenv.ServeRegistry(t, testenv.Basic)
	for _, flag := range []string{"", " --password-stdin"} {
		s := openScreen(newUser(t), "sh")
		s.press("skillpm login -u "+testenv.Username+" "+registry.Host+flag+"; echo code $?", "Enter")
		s.await("Password")
		s.press(testenv.Password, "Enter")
		if shown := s.await("code 0"); strings.Contains(shown, testenv.Password) {
			t.Errorf("the screen shows the password:\n%s", shown)
		}
	}
}
