package hooks_test

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkgmgr/hooks"
)

func expand(t *testing.T, group hooks.Group, folder hooks.Folder) hooks.Handler {
	t.Helper()
	expanded, err := hooks.Expand(group, folder)
	if err != nil {
		t.Fatal(err)
	}
	rule, err := expanded.Rule()
	if err != nil {
		t.Fatal(err)
	}
	return rule.Handlers[0]
}

func TestTheShellSeesTheFolderAsOneWord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	const name, root = "회의 록's \"$x\" `y` \\ (z)*", "/my clone/$x"
	for want, folder := range map[string]hooks.Folder{
		root + "/skills/" + name:  hooks.InProject("skills/" + name),
		root + "/.claude/" + name: hooks.InPersonal(root, filepath.Join(root, ".claude", name)),
		"/elsewhere/" + name:      hooks.InPersonal(root, "/elsewhere/"+name),
	} {
		for _, line := range []string{
			`printf '[%s]' ${CLAUDE_SKILL_DIR}/run`,
			`printf "[%s]" "${CLAUDE_PLUGIN_ROOT}/run"`,
			`printf '[%s]' '${CLAUDE_SKILL_DIR}/run'`,
			`printf \[%s] "$CLAUDE_SKILL_DIR"/run$CLAUDE_SKILL_DIRS`,
			`printf '[%s]' "${CLAUDE_PLUGIN_ROOT:-${HOME}/x}/run"`,
			`printf '[%s]' "$(printf %s ${CLAUDE_SKILL_DIR})/run"`,
			": \"it's\" \\' # don't\nprintf '[%s]' ${CLAUDE_SKILL_DIR}/run",
		} {
			shell := exec.Command("sh", "-c", expand(t, command("Stop", line), folder).Command)
			shell.Env = []string{"CLAUDE_PROJECT_DIR=" + root, "HOME=" + root}
			if got, err := shell.CombinedOutput(); err != nil || string(got) != "["+want+"/run]" {
				t.Errorf("%s became %s, which printed %s: %v", line, shell.Args[2], got, err)
			}
		}
	}
}

func TestHandlersWithoutAPOSIXShell(t *testing.T) {
	folder := hooks.InProject("my skill")
	handler := func(members string) hooks.Group {
		return hooks.Group{Event: "Stop", Value: []byte(`{"hooks":[{"type":"command",` + members + `}]}`)}
	}
	direct := expand(t, handler(`"command":"node","args":["${CLAUDE_SKILL_DIR}/a.js","-v"]`), folder)
	if want := []string{"${CLAUDE_PROJECT_DIR}/my skill/a.js", "-v"}; !slices.Equal(direct.Args, want) {
		t.Errorf("got %q, want %q", direct.Args, want)
	}
	got := expand(t, handler(`"shell":"powershell","command":"& '${CLAUDE_SKILL_DIR}/$a.ps1' ${CLAUDE_SKILL_DIR}/b 'c'"`), folder).Command
	if want := "& \"${env:CLAUDE_PROJECT_DIR}/my` skill/`$a.ps1\" ${env:CLAUDE_PROJECT_DIR}/my` skill/b 'c'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, members := range []string{`"command":"${CLAUDE_PLUGIN_DATA}/x"`, `"command":["x"]`} {
		if _, err := hooks.Expand(handler(members), folder); err == nil {
			t.Errorf("%s was accepted", members)
		}
	}
}

// With a search for the placeholder at each dollar sign, this would not end.
func TestACommandFullOfDollarSignsExpands(t *testing.T) {
	command := strings.Repeat("$a", 200_000)
	group, err := hooks.Expand(hooks.Group{Event: "Stop", Value: []byte(`{"hooks": [{"type": "command", "command": "` + command + ` $CLAUDE_SKILL_DIR"}]}`)}, hooks.InProject("x"))
	if err != nil || !strings.Contains(string(group.Value), command+` \"$CLAUDE_PROJECT_DIR/x\"`) {
		t.Errorf("got %.100s, %v", group.Value, err)
	}
}
