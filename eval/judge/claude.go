package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
)

// Claude is the judge that drives Claude Code, with the user's login.
//
// Each query gets a process and a folder of its own. Two guards keep a skill from
// acting: the settings deny every tool and turn off hooks and inline commands,
// and the folder holds only each skill's name and description.
type Claude struct {
	identity Identity
	program  string
	environ  []string
	settings []byte
}

// NewClaude returns a judge that runs program in the given environment. From the
// user's settings.json, at userSettings, it takes only what a login needs.
func NewClaude(ctx context.Context, program, model, userSettings string, environ []string) (*Claude, error) {
	login, err := readLogin(userSettings)
	if err != nil {
		return nil, err
	}
	c := &Claude{program: program, environ: login.environ(environ), settings: login.isolatedSettings()}
	if c.identity, err = identify(c.environ); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := c.command(ctx, "--version").Output()
	if err != nil {
		return nil, fault.New("%s --version: %w", program, err).Hint("repair Claude Code, or use --judge api")
	}
	c.identity.Version, _, _ = strings.Cut(excerpt(string(output)), " ")
	// An alias stays one: Claude Code knows which model it is at each provider.
	c.identity.Model = cmp.Or(model, defaultModel)
	// On Windows the program may be a batch file, whose arguments a shell reads.
	if strings.ContainsAny(c.identity.Model, "\"%&|<>^!\n\r ") || strings.HasPrefix(c.identity.Model, "-") {
		return nil, fault.Usage("%q is not the name of a model", model)
	}
	return c, nil
}

// Identity implements [Judge].
func (c *Claude) Identity() Identity { return c.identity }

// Ask implements [Judge].
func (c *Claude) Ask(ctx context.Context, stage Stage, wanted, query string) (Verdict, Usage, error) {
	session := &transcript{stage: stage, wanted: wanted}
	err := c.run(ctx, session, query, "--max-turns", strconv.Itoa(maxTurns))
	return session.verdict, session.usage, err
}

// Write implements [Judge].
func (c *Claude) Write(ctx context.Context, prompt string) (string, Usage, error) {
	session := &transcript{}
	err := c.run(ctx, session, prompt, "--tools=")
	return session.answer, session.usage, err
}

// run gives the prompt to a new process, and ends it once the transcript has heard enough.
func (c *Claude) run(ctx context.Context, session *transcript, prompt string, flags ...string) error {
	dir, err := os.MkdirTemp("", "skillpm-eval-")
	if err != nil {
		return err
	}
	defer func() { _ = robustio.RemoveAll(dir) }() // on Windows, a killed process holds its folder a moment longer
	if err := c.setStage(dir, session.stage); err != nil {
		return err
	}
	if session.stage.Context != "" {
		// As a CLAUDE.md it would bring in the files that it imports, and those of parent folders.
		flags = append(flags, "--append-system-prompt-file", contextFile)
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	command := c.command(running, append([]string{
		"-p", "--output-format", "stream-json", "--verbose", "--model", c.identity.Model,
		"--setting-sources", "project", "--settings", settingsFile, "--permission-mode", "dontAsk",
		"--strict-mcp-config", "--no-session-persistence",
	}, flags...)...)
	command.Dir = dir
	if session.stage.Budget == 0 {
		command.Env = append(command.Env, "SLASH_COMMAND_TOOL_CHAR_BUDGET=100000")
	}
	command.Stdin = strings.NewReader(prompt)
	var stderr head
	command.Stderr = &stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return fault.New("starting Claude Code: %w", err).Hint("repair it, or use --judge api")
	}
	// A process that outlives Claude Code could otherwise hold the pipe open.
	context.AfterFunc(running, func() { _ = events.Close() })
	err = session.read(events)
	if !errors.Is(err, io.EOF) {
		stop()
	}
	// The exit code says nothing: a trigger can exit 1, and an API error 0.
	exit := command.Wait()
	killGroup(command)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, io.EOF):
		cause := cmp.Or(excerpt(stderr.text.String()), fmt.Sprint(cmp.Or(exit, errors.New("it printed no result"))))
		return &Transient{Err: fault.New("Claude Code ended without an answer: %s", cause).Hint("run `claude update`, or use --judge api")}
	}
	return err
}

func (c *Claude) command(ctx context.Context, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, c.program, arguments...)
	command.Env = slices.Clone(c.environ)
	command.WaitDelay = 500 * time.Millisecond
	ownGroup(command)
	return command
}

// The files that a query's folder holds for Claude Code's flags.
const (
	settingsFile = ".git/settings.json"
	contextFile  = ".git/context.md"
)

// setStage fills dir. Its .git folder keeps out the skills of parent folders.
func (c *Claude) setStage(dir string, stage Stage) error {
	files := map[string][]byte{settingsFile: c.settings, contextFile: []byte(stage.instructions())}
	if stage.Budget != 0 {
		files[".claude/settings.json"] = fmt.Appendf(nil, `{"skillListingBudgetFraction": %g}`, stage.Budget/100)
	}
	for _, entry := range stage.Skills {
		if skill.ValidatePath(entry.Name) != nil || strings.Contains(entry.Name, "/") {
			return fmt.Errorf("%q cannot be the name of a skill's folder", entry.Name)
		}
		files[".claude/skills/"+entry.Name+"/SKILL.md"] = fmt.Appendf(nil, "---\ndescription: %s\n---\n", skill.Quote(entry.Text()))
	}
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// head keeps the start of what is written to it.
type head struct{ text bytes.Buffer }

func (h *head) Write(data []byte) (int, error) {
	h.text.Write(data[:min(len(data), 4096-h.text.Len())])
	return len(data), nil
}
