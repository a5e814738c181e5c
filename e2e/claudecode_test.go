//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A claudeSession is what one run of the real Claude Code saw and sent.
type claudeSession struct {
	Init struct {
		Skills        []string `json:"skills"`
		SlashCommands []string `json:"slash_commands"`
		Agents        []string `json:"agents"`
		Version       string   `json:"claude_code_version"`
	}
	Events   string // its output, one JSON object a line
	Requests []testenv.ModelRequest
}

// claudeProgram returns the Claude Code under test. It is never taken from PATH,
// where it would be the developer's own.
func claudeProgram(t *testing.T) string {
	t.Helper()
	program := os.Getenv("SKILLPM_TEST_CLAUDE")
	if !filepath.IsAbs(program) {
		t.Fatal("set SKILLPM_TEST_CLAUDE to the absolute path of the claude program from npm")
	}
	return program
}

// runClaude puts one prompt to Claude Code in project, with home as its HOME and a
// mock as its model. It loads what a user's session would: both scopes' skills and hooks.
func runClaude(t *testing.T, project, home, prompt string, flags ...string) claudeSession {
	t.Helper()
	model := testenv.StartModel()
	defer model.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	arguments := []string{"-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--model", "sonnet"}
	command := exec.CommandContext(ctx, claudeProgram(t), slices.Concat(arguments, flags)...)
	command.Dir = project
	command.Env = append(model.Env(), "HOME="+home, "PATH=/usr/bin:/bin", "TMPDIR="+t.TempDir())
	command.Stdin = strings.NewReader(prompt)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	// The exit code tells nothing: a session that reaches --max-turns exits 1.
	output, err := command.Output()

	session := claudeSession{Events: string(output), Requests: model.Requests()}
	for line := range bytes.Lines(output) {
		var event struct{ Subtype string }
		if json.Unmarshal(line, &event) == nil && event.Subtype == "init" && json.Unmarshal(line, &session.Init) == nil {
			return session
		}
	}
	t.Fatalf("Claude Code sent no init event (%v):\n%s%s", err, output, &stderr)
	return session
}

func TestClaudeCodeTalksToTheMock(t *testing.T) {
	session := runClaude(t, t.TempDir(), t.TempDir(), "hello MOCK:late=simplify")
	if len(session.Requests) != 3 || session.Requests[0].Query != "hello MOCK:late=simplify" {
		t.Fatalf("want the query and two tool results, got %d requests:\n%s", len(session.Requests), session.Events)
	}
}
