//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

// kitFiles is a package with one of everything. Its hook runs a script of its
// own four times, naming it in a different way each time.
func kitFiles() map[string]string {
	return map[string]string{
		"kit/SKILL.md":            "---\nname: kit\ndescription: Writes minutes. Reads @secret.txt first.\n---\nBody\n",
		"kit/skillpm.yaml":        "commands: [commands/minutes.md]\nagents: [agents/reviewer.md]\nhooks: hooks.json\n",
		"kit/commands/minutes.md": "---\ndescription: Starts the minutes.\n---\nGo\n",
		"kit/agents/reviewer.md":  "---\nname: reviewer\ndescription: Reviews minutes.\n---\nReview\n",
		"kit/scripts/mark.sh":     "#!/bin/sh\necho \"$0\" > \"$CLAUDE_PROJECT_DIR/ran-$1\"\n",
		"kit/hooks.json": `{"hooks": {"SessionStart": [{"hooks": [
			{"type": "command", "command": "${CLAUDE_SKILL_DIR}/scripts/mark.sh bare"},
			{"type": "command", "command": "\"${CLAUDE_PLUGIN_ROOT}/scripts/mark.sh\" double"},
			{"type": "command", "command": "sh '${CLAUDE_SKILL_DIR}/scripts/mark.sh' single"},
			{"type": "command", "command": "${CLAUDE_SKILL_DIR}/scripts/mark.sh", "args": ["direct"]}
		]}]}}`,
	}
}

// expectKit runs Claude Code and requires that it has the package, installed at dir.
func expectKit(t *testing.T, u user, dir string) claudeSession {
	t.Helper()
	session, name := runClaude(t, u.Dir, u.Home, "hello"), filepath.Base(dir)
	if seen := session.Init; !slices.Contains(seen.Skills, name) || !slices.Contains(seen.SlashCommands, "minutes") || !slices.Contains(seen.Agents, "reviewer") {
		t.Errorf("Claude Code has only %+v", seen)
	}
	for _, form := range []string{"bare", "double", "single", "direct"} {
		mark := filepath.Join(u.Dir, "ran-"+form)
		if ran, err := os.ReadFile(mark); err != nil || string(ran) != filepath.Join(dir, "scripts", "mark.sh")+"\n" {
			t.Errorf("the %s hook ran %q: %v", form, ran, err)
		}
		must(t, os.RemoveAll(mark))
	}
	if findings := examine(t, u).Findings; len(findings) > 0 {
		t.Errorf("the doctor finds %v", findings)
	}
	return session
}

func expectNoKit(t *testing.T, u user) {
	t.Helper()
	seen := runClaude(t, u.Dir, u.Home, "hello").Init
	marks, _ := filepath.Glob(filepath.Join(u.Dir, "ran-*"))
	if slices.Contains(seen.Skills, "kit") || slices.Contains(seen.SlashCommands, "minutes") || slices.Contains(seen.Agents, "reviewer") || len(marks) > 0 {
		t.Errorf("Claude Code still has %+v, and ran %q", seen, marks)
	}
}

func TestClaudeCodeUsesAWholePackageInAFreshClone(t *testing.T) {
	sources := t.TempDir()
	testenv.WriteFiles(t, filepath.Join(sources, "kit"), kitFiles())
	testenv.Commit(t, filepath.Join(sources, "kit"))
	source := testenv.ServeGit(t, sources, true).URL + "/kit.git"

	const name, settings = "회의록 it's $x", "{\r\n\t\"env\": {}\r\n}"
	for layout, ignored := range map[string]string{"committed": "", "ignored": ".claude/skills/\n.claude/commands/\n.claude/agents/\n"} {
		t.Run(layout, func(t *testing.T) {
			author := newUser(t)
			testenv.WriteFiles(t, author.Dir, map[string]string{".gitignore": ignored, ".claude/settings.json": settings, "secret.txt": "NOT-FOR-THE-MODEL"})
			author.run("skillpm", "install", source, "--as", name, "--allow", "hooks")
			author.run("skillpm", "map")
			testenv.Commit(t, author.Dir)

			teammate := newUser(t)
			teammate.run("git", "clone", author.Dir, "다른 clone")
			teammate = teammate.in(filepath.Join(teammate.Dir, "다른 clone"))
			must(t, os.RemoveAll(author.Dir))
			teammate.run("skillpm", "install", "--locked")
			if status := teammate.run("git", "status", "--porcelain"); status != "" {
				t.Errorf("restoring changed\n%s", status)
			}
			sent := expectKit(t, teammate, filepath.Join(teammate.Dir, ".claude", "skills", name)).Requests[0].Text
			if !strings.Contains(sent, "- `/minutes`: Starts the minutes.") || strings.Contains(sent, "NOT-FOR-THE-MODEL") {
				t.Error("the model was not sent the map, or was sent a file that a description names")
			}

			teammate.run("skillpm", "remove", name)
			expectNoKit(t, teammate)
			if after, err := os.ReadFile(filepath.Join(teammate.Dir, ".claude", "settings.json")); err != nil || string(after) != settings {
				t.Errorf("settings.json is now %q: %v", after, err)
			}
		})
	}
}

func TestClaudeCodeUsesAWholePackageFromThePersonalScope(t *testing.T) {
	u, sources := newUser(t), t.TempDir()
	testenv.WriteFiles(t, sources, kitFiles())
	testenv.WriteFiles(t, u.Dir, map[string]string{".git/keep": ""})
	u.run("skillpm", "install", "-g", filepath.Join(sources, "kit"), "--allow", "hooks")
	expectKit(t, u, filepath.Join(u.Home, ".claude", "skills", "kit"))
	u.run("skillpm", "remove", "-g", "kit")
	expectNoKit(t, u)
}
