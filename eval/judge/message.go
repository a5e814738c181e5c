package judge

import (
	"encoding/json"
	"strings"
)

// A reply is a message from the model, as the Messages API sends it and as
// Claude Code repeats it in its events.
type reply struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      tokens  `json:"usage"`
}

type block struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type tokens struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

func (t tokens) usage(calls int) Usage {
	return Usage{Calls: calls, InputTokens: t.Input + t.CacheWrite + t.CacheRead, OutputTokens: t.Output}
}

// skills returns the skills that the reply asks for.
func (r reply) skills() []string {
	var names []string
	for _, b := range r.Content {
		var input struct{ Skill string }
		if b.Type == "tool_use" && b.Name == "Skill" && json.Unmarshal(b.Input, &input) == nil && input.Skill != "" {
			names = append(names, strings.TrimPrefix(strings.TrimSpace(input.Skill), "/"))
		}
	}
	return names
}

func (r reply) text() string {
	var text strings.Builder
	for _, b := range r.Content {
		text.WriteString(b.Text)
	}
	return text.String()
}
