package judge

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
)

const loginHint = "run `claude` and log in, or check ANTHROPIC_API_KEY"

// A transcript follows Claude Code's events until they amount to a verdict.
type transcript struct {
	stage  Stage
	wanted string

	verdict Verdict
	answer  string
	usage   Usage
	message string // the ID of the model's latest message
}

// An event is one line of Claude Code's stream-json output.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	Tools  []string `json:"tools"`  // system/init
	Skills []string `json:"skills"` // system/init

	RetryStatus int `json:"error_status"` // system/api_retry

	Message reply  `json:"message"` // assistant
	Error   string `json:"error"`   // assistant, if Claude Code made the message up

	Result string `json:"result"` // result, as are the rest
	Reason string `json:"terminal_reason"`
	Status int    `json:"api_error_status"`
	Failed bool   `json:"is_error"`
	Usage  tokens `json:"usage"`
}

// read returns io.EOF if the events end before a verdict.
func (t *transcript) read(events io.Reader) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
		var kind struct{ Type, Subtype string }
		if json.Unmarshal(lines.Bytes(), &kind) != nil {
			continue // a wrapper script's chatter
		}
		if kind.Type != "assistant" && kind.Type != "result" && kind.Subtype != "init" && kind.Subtype != "api_retry" {
			continue
		}
		var e event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			// To pass over it could be to miss a trigger.
			return fault.New("Claude Code sent an event that skillpm cannot read: %w", err).Hint("use --judge api")
		}
		if done, err := t.hear(e); done || err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), io.EOF)
}

func (t *transcript) hear(e event) (done bool, err error) {
	switch {
	case e.Subtype == "init":
		return false, t.checkStage(e)
	case e.Subtype == "api_retry":
		t.usage.Calls++
		if e.RetryStatus == http.StatusUnauthorized {
			return true, statusError(e.RetryStatus, "Claude Code's login was not accepted", loginHint)
		}
	case e.Type == "assistant" && e.Error == "authentication_failed":
		return true, fault.New("Claude Code: %s", excerpt(e.Message.text())).Hint(loginHint)
	case e.Type == "assistant" && e.Error == "":
		// A message comes as an event for each block.
		if e.Message.ID != t.message {
			t.message = e.Message.ID
			t.usage.Add(e.Message.Usage.usage(1))
			if t.stage.offers(t.verdict.Loaded) {
				return true, nil // in real use, that skill would have taken over
			}
		}
		t.verdict.Model = e.Message.Model
		t.verdict.Loaded = append(t.verdict.Loaded, e.Message.skills()...)
		return slices.Contains(t.verdict.Loaded, t.wanted), nil
	case e.Type == "result":
		return true, t.conclude(e)
	}
	return false, nil
}

// checkStage makes sure that a miss would be the model's choice.
func (t *transcript) checkStage(init event) error {
	for _, entry := range t.stage.Skills {
		// macOS may hand a Korean folder's name back in another normal form.
		listed := slices.ContainsFunc(init.Skills, func(name string) bool { return norm.NFC.String(name) == norm.NFC.String(entry.Name) })
		if !listed || !slices.Contains(init.Tools, "Skill") {
			return fault.New("Claude Code did not offer %s to the model", entry.Name).
				Hint("see whether its managed settings or environment turn skills off, or use --judge api")
		}
	}
	return nil
}

func (t *transcript) conclude(result event) error {
	t.usage = result.Usage.usage(t.usage.Calls)
	t.answer = result.Result
	switch {
	case t.message != "" && (result.Reason == "max_turns" || result.Reason == "completed" && !result.Failed):
		return nil
	case result.Status != 0:
		t.usage.Calls++
		return statusError(result.Status, result.Result, loginHint)
	}
	return &Transient{Err: fmt.Errorf("no answer from Claude Code: %s", excerpt(cmp.Or(result.Result, result.Reason, result.Subtype)))}
}
