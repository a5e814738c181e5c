package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/skill/check"
)

var (
	invalidSettings = rule{"invalid-settings", check.Error}
	invalidHook     = rule{"invalid-hook", check.Error}
	missingScript   = rule{"missing-script", check.Error}
	unknownEvent    = rule{"unknown-event", check.Warning}
	hooksOff        = rule{"hooks-disabled", check.Warning}
)

// events grows with Claude Code, so only a name that is close to one of these is reported.
func events() []string {
	return strings.Fields(`PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit
		UserPromptExpansion SessionStart SessionEnd Stop StopFailure SubagentStart SubagentStop PreCompact PostCompact
		PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted
		Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged
		FileChanged DirectoryAdded MessageDisplay`)
}

// settings holds the keys that the doctor needs, and common ones whose wrong
// type makes Claude Code drop the whole file.
type settings struct {
	Model       string `json:"model"`
	Permissions struct {
		Allow []json.RawMessage `json:"allow"`
		Ask   []json.RawMessage `json:"ask"`
		Deny  []json.RawMessage `json:"deny"`
	} `json:"permissions"`
	Env             map[string]json.RawMessage `json:"env"`
	DisableAllHooks *bool                      `json:"disableAllHooks"`
	BudgetShare     float64                    `json:"skillListingBudgetFraction"`
}

func (e *exam) checkSettings() {
	var hasHooks bool
	var disabledBy string
	// A later file overrides an earlier one.
	for _, r := range e.roots() {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			path := filepath.Join(r.dir, name)
			if r.personal && name != "settings.json" {
				continue
			}
			values, entries := e.readSettings(path)
			for _, entry := range entries {
				hasHooks = true
				e.checkHook(r, path, entry)
			}
			if values.BudgetShare > 0 && values.BudgetShare <= 1 {
				e.budgetShare = values.BudgetShare
			}
			if off := values.DisableAllHooks; off != nil && *off {
				disabledBy = path
			} else if off != nil {
				disabledBy = ""
			}
		}
	}
	if hasHooks && disabledBy != "" {
		e.report(hooksOff, disabledBy, 0, "disableAllHooks is true, so no hook runs", "remove that key, if you want the hooks")
	}
}

func (e *exam) readSettings(path string) (values settings, entries []hooks.Entry) {
	data, ok := e.read(path)
	if !ok {
		return settings{}, nil
	}
	entries, err := hooks.List(data, &values)
	if syntax, ok := errors.AsType[*hooks.SyntaxError](err); ok {
		e.report(invalidSettings, path, syntax.Line, syntax.Cause, "correct it; Claude Code ignores a settings file that it cannot parse")
		return settings{}, nil
	} else if err != nil {
		e.findings = append(e.findings, cannotRead(path, err))
	}
	return values, entries
}

func (e *exam) checkHook(r root, path string, entry hooks.Entry) {
	if meant, ok := suggest.Closest(entry.Event, events()); ok && !slices.Contains(events(), entry.Event) {
		e.report(unknownEvent, path, entry.Line, fmt.Sprintf("Claude Code has no event %q, so this hook never runs", entry.Event), "did you mean "+meant+"?")
	}
	group, err := entry.Rule()
	if err != nil {
		e.report(invalidHook, path, entry.Line, fmt.Sprintf("this %s hook never runs: %v", entry.Event, err),
			`write it as {"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}`)
	}
	for _, handler := range group.Handlers {
		if handler.NamesItsSkill() {
			e.report(invalidHook, path, entry.Line, "Claude Code sets neither CLAUDE_PLUGIN_ROOT nor CLAUDE_SKILL_DIR for a hook in settings",
				`start the path with "$CLAUDE_PROJECT_DIR" or "$HOME"`)
			continue
		}
		for _, script := range e.scripts(r, handler) {
			switch info, err := os.Stat(script.path); {
			case err != nil:
				e.report(missingScript, path, entry.Line, fmt.Sprintf("this %s hook runs %s, which is not there", entry.Event, e.display(script.path)),
					"restore it (`skillpm install` does, if it came with a skill), or remove the hook")
			case script.direct && info.Mode().Perm()&0o111 == 0 && runtime.GOOS != "windows":
				e.report(missingScript, path, entry.Line, fmt.Sprintf("this %s hook runs %s, which is not executable", entry.Event, e.display(script.path)),
					fmt.Sprintf("run `chmod +x %s`", e.argument(script.path)))
			}
		}
	}
}

// A script is a file that a hook runs, directly or through an interpreter.
type script struct {
	path   string
	direct bool
}

// scripts returns the files that a handler is sure to run. It gives up at
// whatever only a shell could work out, so that it raises no false alarm.
func (e *exam) scripts(r root, handler hooks.Handler) []script {
	words := append([]string{handler.Command}, handler.Args...)
	if handler.Args == nil {
		var err error
		if words, err = shlex.Split(strings.ReplaceAll(handler.Command, "\n", " ; ")); err != nil || handler.Shell == "powershell" {
			return nil
		}
	}
	var scripts []script
	starts, interpreted := true, false
	for _, word := range words {
		word, ends := strings.CutSuffix(word, ";")
		_, extension := splitName(word)
		switch {
		case word == "" || word == "&&" || word == "||" || word == "|":
			ends = true
		case starts && slices.Contains([]string{"cd", "if", "test", "[", "[[", "command"}, word):
			return scripts
		case starts && strings.Contains(word, "="), interpreted && (word == "run" || word == "-u"):
		case starts && slices.Contains(strings.Fields("sh bash zsh python python3 node bun deno tsx ruby perl php uv pwsh source"), word):
			starts, interpreted = false, true
		default:
			if isPath := strings.Contains(word, "/"); starts && isPath || interpreted && !strings.HasPrefix(word, "-") && (isPath || extension != "") {
				if path, ok := e.resolve(r, word); ok {
					scripts = append(scripts, script{path, starts})
				}
			}
			starts, interpreted = false, false
		}
		if ends {
			starts, interpreted = true, false
		}
	}
	return scripts
}

// resolve returns the file that a word of a hook names, if that can be known.
// A personal hook runs in every project, so a path in the project cannot be.
func (e *exam) resolve(r root, word string) (string, bool) {
	known := !strings.ContainsAny(word, "`*?()<>|&;") && !strings.Contains(word, "://")
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "${HOME}/" + rest
	}
	path := filepath.FromSlash(os.Expand(word, func(variable string) string {
		if variable == "HOME" {
			return e.Home
		}
		known = known && variable == "CLAUDE_PROJECT_DIR" && !r.personal
		return e.Project
	}))
	if !filepath.IsAbs(path) {
		return filepath.Join(e.Project, path), known && !r.personal && !strings.HasPrefix(word, "/")
	}
	return path, known
}
