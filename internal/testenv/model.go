package testenv

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Model is a loopback stand-in for the Anthropic Messages API that serves both
// Claude Code and the api judge. It understands nothing. It obeys a directive in
// the user's message, and without one answers in text:
//
//	MOCK:skill=NAME  load the skill
//	MOCK:late=NAME   run ls, and load the skill on the next turn
//	MOCK:mixed=NAME  load the skill on the first, third, fifth… time of asking
//	MOCK:word=WORD   load the first listed skill whose description holds WORD
//	MOCK:touch=PATH  run touch PATH
//	MOCK:status=529  answer with that error
//	MOCK:flaky=N     answer 529 the first N times of asking, then obey the rest
//	MOCK:stop=REASON answer in text, with that stop_reason
//	MOCK:hang=1      never answer
//
// A request that offers no Skill tool is a request for prose. It is answered with
// the rest of a line that holds "MOCK:say ": the first such line for the first such
// request, the second for the second, and the last from then on.
type Model struct {
	URL string

	server    *httptest.Server
	directive *regexp.Regexp
	mu        sync.Mutex
	requests  []ModelRequest
	asked     map[string]int
	said      int
}

// A ModelRequest is one call that a Model received.
type ModelRequest struct {
	Header http.Header
	Body   string // the JSON as it was sent
	Model  string
	Tools  []string
	Text   string // the system prompt and every message's text
	Query  string // the last text of the first message
	Turn   int    // how many tool results it carries
}

// StartModel starts a Model, which the caller closes.
func StartModel() *Model {
	m := &Model{asked: map[string]int{}, directive: regexp.MustCompile(`MOCK:(\w+)=([\pL\pN_:/.-]+)`)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", m.serveMessage)
	m.server = httptest.NewServer(mux)
	m.URL = m.server.URL
	return m
}

// Close stops the server, hanging requests included.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Env returns the variables that point Claude Code and the api judge at the Model and at nothing else.
func (m *Model) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + m.URL,
		"ANTHROPIC_API_KEY=dummy-key",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// Requests returns the calls so far, in order of arrival.
func (m *Model) Requests() []ModelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Queries returns how many conversations were started.
func (m *Model) Queries() int {
	return len(slices.DeleteFunc(m.Requests(), func(r ModelRequest) bool { return r.Turn > 0 }))
}

type modelBlock struct {
	Type  string            `json:"type"`
	Text  string            `json:"text,omitempty"`
	ID    string            `json:"id,omitempty"`
	Name  string            `json:"name,omitempty"`
	Input map[string]string `json:"input,omitempty"`
}

// modelContent is what the API takes as either a string or a list of blocks.
type modelContent []modelBlock

func (c *modelContent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = modelContent{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]modelBlock)(c))
}

func readModelRequest(r *http.Request) (request ModelRequest, stream bool, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return request, false, err
	}
	var wire struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		Stream    bool
		System    modelContent
		Tools     []struct{ Name string }
		Messages  []struct{ Content modelContent }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return request, false, err
	}
	if wire.Model == "" || wire.MaxTokens == 0 || len(wire.Messages) == 0 || r.Header.Get("anthropic-version") == "" {
		return request, false, fmt.Errorf("model, max_tokens, messages and anthropic-version are required")
	}
	request = ModelRequest{Header: r.Header, Body: string(body), Model: wire.Model}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, block := range wire.Messages[0].Content {
		request.Query = strings.TrimSpace(block.Text)
	}
	blocks := wire.System
	for _, message := range wire.Messages {
		blocks = append(blocks, message.Content...)
	}
	for _, block := range blocks {
		request.Text += block.Text + "\n"
		if block.Type == "tool_result" {
			request.Turn++
		}
	}
	return request, wire.Stream, nil
}

func (m *Model) serveMessage(w http.ResponseWriter, r *http.Request) {
	request, stream, err := readModelRequest(r)
	if err != nil {
		writeModelError(w, http.StatusBadRequest, err.Error())
		return
	}
	prose := !slices.Contains(request.Tools, "Skill")
	m.mu.Lock()
	m.requests = append(m.requests, request)
	if request.Turn == 0 {
		m.asked[request.Query]++
	}
	if prose {
		m.said++
	}
	asked, said := m.asked[request.Query], m.said
	m.mu.Unlock()

	if prose {
		writeModelMessage(w, request, stream, say(request.Text, said), "end_turn")
		return
	}
	directives := map[string]string{}
	for _, match := range m.directive.FindAllStringSubmatch(request.Query, -1) {
		directives[match[1]] = match[2]
	}
	status, _ := strconv.Atoi(directives["status"])
	if failures, _ := strconv.Atoi(directives["flaky"]); asked <= failures {
		status = 529
	}
	switch {
	case directives["hang"] != "":
		<-r.Context().Done()
	case status != 0:
		writeModelError(w, status, fmt.Sprint("mock ", status))
	default:
		block, stop := obey(directives, request, asked)
		writeModelMessage(w, request, stream, block, stop)
	}
}

func say(text string, nth int) modelBlock {
	answer := "Nothing to say."
	for line := range strings.Lines(text) {
		if _, rest, ok := strings.Cut(line, "MOCK:say "); ok && nth > 0 {
			answer = strings.TrimSpace(rest)
			nth--
		}
	}
	return modelBlock{Type: "text", Text: answer}
}

func obey(directives map[string]string, request ModelRequest, asked int) (block modelBlock, stopReason string) {
	call := func(tool, parameter, value string) (modelBlock, string) {
		id := fmt.Sprint("toolu_", request.Turn)
		return modelBlock{Type: "tool_use", ID: id, Name: tool, Input: map[string]string{parameter: value}}, "tool_use"
	}
	skill, turn := directives["skill"], 0
	switch {
	case directives["touch"] != "" && request.Turn == 0:
		return call("Bash", "command", "touch "+directives["touch"])
	case directives["late"] != "" && request.Turn == 0:
		return call("Bash", "command", "ls")
	case directives["late"] != "":
		skill, turn = directives["late"], 1
	case directives["mixed"] != "" && asked%2 == 1:
		skill = directives["mixed"]
	case directives["word"] != "":
		skill = firstListed(request.Text, directives["word"])
	}
	if skill != "" && request.Turn == turn {
		return call("Skill", "skill", skill)
	}
	stopReason = "end_turn"
	if directives["stop"] != "" {
		stopReason = directives["stop"]
	}
	return modelBlock{Type: "text", Text: "No skill is needed."}, stopReason
}

// firstListed finds the first line of the form "- NAME: … word …".
func firstListed(text, word string) string {
	for line := range strings.Lines(text) {
		entry, listed := strings.CutPrefix(line, "- ")
		name, description, _ := strings.Cut(entry, ": ")
		if listed && !strings.Contains(name, " ") && strings.Contains(description, word) {
			return name
		}
	}
	return ""
}

type object = map[string]any

func writeModelError(w http.ResponseWriter, status int, message string) {
	kind, known := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}[status]
	if !known {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "0")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": kind, "message": message}})
}

func writeModelMessage(w http.ResponseWriter, request ModelRequest, stream bool, block modelBlock, stopReason string) {
	message := object{
		"id": fmt.Sprint("msg_", request.Turn), "type": "message", "role": "assistant", "model": request.Model,
		"content": []modelBlock{block}, "stop_reason": stopReason,
		"usage": object{"input_tokens": len(request.Body) / 4, "output_tokens": 10},
	}
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(message)
		return
	}
	message["content"], message["stop_reason"] = []modelBlock{}, nil
	start, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": block.Text}
	if block.Type == "tool_use" {
		input, _ := json.Marshal(block.Input)
		start = object{"type": "tool_use", "id": block.ID, "name": block.Name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": string(input)}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": object{"output_tokens": 10}},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
