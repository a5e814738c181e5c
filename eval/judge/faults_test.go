package judge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestABrokenReplyIsNoVerdict(t *testing.T) {
	const start = `{"stop_reason": "end_turn", "content": [{"type": "text", "text": "`
	for name, test := range map[string]struct {
		finish    func(w http.ResponseWriter, r *http.Request, timeOut func())
		transient bool
	}{
		"cut short": {func(http.ResponseWriter, *http.Request, func()) { panic(http.ErrAbortHandler) }, true},
		"stalled":   {func(_ http.ResponseWriter, r *http.Request, timeOut func()) { timeOut(); <-r.Context().Done() }, true},
		"endless": {func(w http.ResponseWriter, _ *http.Request, _ func()) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
			}
		}, false},
	} {
		ctx, timeOut := context.WithCancel(t.Context())
		api := apiAt(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			fmt.Fprint(w, start)
			_ = http.NewResponseController(w).Flush()
			test.finish(w, r, timeOut)
		})
		_, _, err := api.Ask(ctx, notes, "notes", "query")
		if _, transient := errors.AsType[*Transient](err); err == nil || transient != test.transient {
			t.Errorf("%s: got %v", name, err)
		}
		timeOut()
	}
}

// A verdict needs a message from the model: no other events add up to a miss.
func FuzzTranscript(f *testing.F) {
	f.Add(`{"type":"system","subtype":"init","tools":["Skill"],"skills":["notes","rival"]}
{"type":"assistant","message":{"id":"1","content":[{"type":"tool_use","name":"Skill","input":{"skill":"rival"}}]}}
{"type":"result","terminal_reason":"completed"}`)
	f.Add("chatter\n" + `{"subtype":"api_retry","error_status":529}` + "\n" + `{"type":"result","is_error":true,"api_error_status":529}`)
	f.Fuzz(func(t *testing.T, events string) {
		session := transcript{stage: notes, wanted: "notes"}
		if err := session.read(strings.NewReader(events)); err == nil && session.message == "" && len(session.verdict.Loaded) == 0 {
			t.Errorf("a miss, though the model said nothing")
		}
	})
}
