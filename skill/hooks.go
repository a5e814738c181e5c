package skill

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Hooks maps an event to its groups, each a {matcher, hooks} object of Claude
// Code's settings.json. Groups stay JSON, since their fields keep growing.
type Hooks map[string][]json.RawMessage

// ParseHooks reads a file of the form {"hooks": {…}}. Claude Code ignores a
// whole settings file over one bad hook, so each is checked before it can get
// into one.
func ParseHooks(data []byte) (Hooks, error) {
	var file struct {
		Hooks Hooks `json:"hooks"`
	}
	text := decodeText(data)
	err := json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", lineAt(text, int(syntax.Offset)), err)
	}
	if err != nil || len(file.Hooks) == 0 {
		return nil, errors.New(`it must have the form {"hooks": {"EVENT": [{"matcher": …, "hooks": […]}]}}`)
	}
	for _, event := range slices.Sorted(maps.Keys(file.Hooks)) {
		for i, group := range file.Hooks[event] {
			if err := checkGroup(group); err != nil {
				return nil, fmt.Errorf("%s: %w", event, err)
			}
			var compact bytes.Buffer
			if err := json.Compact(&compact, group); err != nil {
				return nil, err
			}
			file.Hooks[event][i] = compact.Bytes()
		}
	}
	return file.Hooks, nil
}

func checkGroup(raw json.RawMessage) error {
	var group struct {
		Matcher string
		Hooks   []struct{ Type, Command, URL, Tool, Prompt string }
	}
	if json.Unmarshal(raw, &group) != nil || len(group.Hooks) == 0 {
		return errors.New(`each entry must have the form {"matcher": "…", "hooks": [{"type": …}]}`)
	}
	for _, handler := range group.Hooks {
		needs, known := map[string][2]string{
			"command":  {"command", handler.Command},
			"http":     {"url", handler.URL},
			"mcp_tool": {"tool", handler.Tool},
			"prompt":   {"prompt", handler.Prompt},
			"agent":    {"prompt", handler.Prompt},
		}[handler.Type]
		if !known {
			return fmt.Errorf("%q is not a type of hook: use command, http, mcp_tool, prompt or agent", handler.Type)
		}
		if needs[1] == "" {
			return fmt.Errorf("a hook of type %s needs %q", handler.Type, needs[0])
		}
	}
	return nil
}

// Lines returns each group in full, as "EVENT: JSON", in order.
func (h Hooks) Lines() []string {
	var lines []string
	for _, event := range slices.Sorted(maps.Keys(h)) {
		for _, group := range h[event] {
			lines = append(lines, event+": "+strings.TrimSpace(string(group)))
		}
	}
	return lines
}
