package skill

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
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
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	err := json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON: %w", lineAt(text, int(syntax.Offset)), err)
	}
	if err != nil || len(file.Hooks) == 0 {
		return nil, errors.New(`it must have the form {"hooks": {"EVENT": [{"matcher": …, "hooks": […]}]}}`)
	}
	if len(file.Hooks.Lines()) > MaxHooks {
		return nil, fmt.Errorf("it has more than the limit of %d entries", MaxHooks)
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

// checkGroup reads into maps, since a struct would take "Type" for "type".
func checkGroup(raw json.RawMessage) error {
	type object map[string]json.RawMessage
	text := func(o object, key string) (value string) {
		_ = json.Unmarshal(o[key], &value) // anything else is as good as absent
		return value
	}
	var group object
	var handlers []object
	if json.Unmarshal(raw, &group) != nil || json.Unmarshal(group["hooks"], &handlers) != nil || len(handlers) == 0 ||
		group["matcher"] != nil && group["matcher"][0] != '"' {
		return errors.New(`each entry must have the form {"matcher": "…", "hooks": [{"type": …}]}`)
	}
	for _, handler := range handlers {
		kind := text(handler, "type")
		needs, known := map[string]string{"command": "command", "http": "url", "mcp_tool": "tool", "prompt": "prompt", "agent": "prompt"}[kind]
		if !known {
			return fmt.Errorf("%q is not a type of hook: use command, http, mcp_tool, prompt or agent", kind)
		}
		if text(handler, needs) == "" {
			return fmt.Errorf("a hook of type %s needs %q", kind, needs)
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
