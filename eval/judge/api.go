package judge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

const (
	// A verdict needs the start of an answer, not all of it, but thinking counts too.
	maxOutputTokens = 4096
	maxProseTokens  = 16_000
	maxReplyBytes   = 4 << 20
)

// ErrNoKey is returned by [NewAPI] when the environment holds no credential.
var ErrNoKey = errors.New("the api judge has no key")

// API is the judge that calls the Messages API.
type API struct {
	identity Identity
	url      string
	header   http.Header
	client   *http.Client
}

// NewAPI returns a judge for the model, which is an ID or one of "sonnet", "opus"
// and "haiku". It takes ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN, and
// ANTHROPIC_BASE_URL, from getenv.
func NewAPI(model string, getenv func(string) string) (*API, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Anthropic-Version": {"2023-06-01"}}
	switch key, token := getenv("ANTHROPIC_API_KEY"), getenv("ANTHROPIC_AUTH_TOKEN"); {
	case key != "":
		header.Set("X-Api-Key", key)
	case token != "":
		header.Set("Authorization", "Bearer "+token)
	default:
		return nil, ErrNoKey
	}
	endpoint, shown, err := parseEndpoint(getenv("ANTHROPIC_BASE_URL"))
	if err != nil {
		return nil, err
	}
	return &API{
		identity: Identity{
			Name: "api", Version: promptVersion, Model: modelID(cmp.Or(model, defaultModel)),
			Endpoint: shown, Anthropic: shown == anthropicEndpoint,
		},
		url:    endpoint.JoinPath("v1", "messages").String(),
		header: header,
		// A redirect would carry the key to another host.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// modelID turns an alias into the model that Claude Code 2.1.328 takes it for.
func modelID(model string) string {
	return cmp.Or(map[string]string{
		"sonnet": "claude-sonnet-5-5",
		"opus":   "claude-opus-5-5",
		"haiku":  "claude-haiku-5-5",
	}[model], model)
}

// Identity implements [Judge].
func (a *API) Identity() Identity { return a.identity }

type request struct {
	Model     string       `json:"model"`
	MaxTokens int          `json:"max_tokens"`
	System    []systemText `json:"system,omitempty"`
	Tools     []tool       `json:"tools,omitempty"`
	Messages  []message    `json:"messages"`
}

type systemText struct {
	Type         string `json:"type"`
	Text         string `json:"text"`
	CacheControl struct {
		Type string `json:"type"`
	} `json:"cache_control"`
}

type message struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

type toolResult struct {
	Type      string `json:"type"`
	ToolUseID string `json:"tool_use_id"`
	Content   string `json:"content"`
	IsError   bool   `json:"is_error"`
}

func userMessage[T string | []toolResult](content T) message {
	data, _ := json.Marshal(content) // neither type can fail
	return message{Role: "user", Content: data}
}

// Ask implements [Judge].
func (a *API) Ask(ctx context.Context, stage Stage, _, query string) (Verdict, Usage, error) {
	// Every query of a run shares the tools and the system prompt, so the server may cache them.
	system := systemText{Type: "text", Text: systemPrompt(stage, a.identity.Model)}
	system.CacheControl.Type = "ephemeral"
	conversation := request{
		Model: a.identity.Model, MaxTokens: maxOutputTokens,
		System: []systemText{system}, Tools: tools(), Messages: []message{userMessage(query)},
	}
	var verdict Verdict
	var usage Usage
	for range maxTurns {
		answer, content, err := a.send(ctx, conversation)
		usage.Add(answer.Usage.usage(1))
		if err != nil {
			return Verdict{}, usage, err
		}
		verdict.Model = answer.Model
		verdict.Loaded = append(verdict.Loaded, answer.skills()...)
		var denials []toolResult
		for _, b := range answer.Content {
			if b.Type == "tool_use" {
				denials = append(denials, toolResult{"tool_result", b.ID, "This call was not permitted.", true})
			}
		}
		if answer.StopReason == "max_tokens" && len(denials) == 0 && answer.text() == "" {
			return Verdict{}, usage, &Transient{Err: errors.New("the model was still thinking when it ran out of tokens")}
		}
		if stage.offers(verdict.Loaded) || len(denials) == 0 {
			break
		}
		// The content goes back byte for byte, because thinking blocks are signed.
		conversation.Messages = append(conversation.Messages, message{"assistant", content}, userMessage(denials))
	}
	return verdict, usage, nil
}

// Write implements [Judge].
func (a *API) Write(ctx context.Context, prompt string) (string, Usage, error) {
	answer, _, err := a.send(ctx, request{Model: a.identity.Model, MaxTokens: maxProseTokens, Messages: []message{userMessage(prompt)}})
	if err == nil && answer.StopReason == "max_tokens" {
		err = &Transient{Err: errors.New("the model's answer was cut short")}
	}
	return answer.text(), answer.Usage.usage(1), err
}

// send makes one call, and returns the reply and its content as it came.
func (a *API) send(ctx context.Context, body request) (reply, json.RawMessage, error) {
	data, err := a.post(ctx, body)
	if err != nil {
		return reply{}, nil, err
	}
	var answer reply
	var raw message
	if json.Unmarshal(data, &answer) != nil || json.Unmarshal(data, &raw) != nil || answer.StopReason == "" {
		return reply{}, nil, fault.New("%s did not answer as the Messages API does", a.identity.Endpoint).Hint("check ANTHROPIC_BASE_URL")
	}
	switch answer.StopReason {
	case "end_turn", "tool_use", "max_tokens", "stop_sequence":
		return answer, raw.Content, nil
	}
	return answer, nil, fault.New("the model did not finish its answer (%s)", excerpt(answer.StopReason)).Hint("reword the query")
}

func (a *API) post(ctx context.Context, body request) ([]byte, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	call.Header = a.header.Clone()
	response, err := a.client.Do(call)
	if err == nil {
		defer response.Body.Close()
		data, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	}
	if err != nil {
		return nil, &Transient{Err: fmt.Errorf("no answer from %s: %w", a.identity.Endpoint, web.Cause(err))}
	}
	if response.StatusCode == http.StatusOK {
		return data, nil
	}

	var failure struct{ Error struct{ Message string } }
	_ = json.Unmarshal(data, &failure) // a proxy's error may be anything
	err = statusError(response.StatusCode, cmp.Or(failure.Error.Message, http.StatusText(response.StatusCode)), "check ANTHROPIC_API_KEY")
	if transient, ok := errors.AsType[*Transient](err); ok {
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
			transient.After, transient.Timed = time.Duration(seconds)*time.Second, true
		}
	}
	return nil, err
}
