package judge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill/listing"
)

var notes = Stage{Skills: []listing.Entry{{Name: "notes", Description: "Takes notes."}, {Name: "rival", Description: "Also."}}}

func ExampleNewAPI() {
	api, _ := NewAPI("", func(name string) string { return map[string]string{"ANTHROPIC_API_KEY": "a key"}[name] })
	fmt.Println(api.Identity())
	// Output: claude-sonnet-5-5 through the api judge (version 1)
}

func apiAt(t *testing.T, handler http.HandlerFunc) *API {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	base := strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/"
	api, err := NewAPI("", func(name string) string {
		return map[string]string{"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": base}[name]
	})
	if err != nil || api.Identity().Endpoint != server.URL || api.Identity().Anthropic {
		t.Fatalf("got %+v, %v", api.Identity(), err)
	}
	return api
}

func TestAnAnswerThatIsNoDecisionIsAnError(t *testing.T) {
	for _, test := range []struct {
		status    int
		body      string
		transient bool
	}{
		{200, "<html>Sign in</html>", false},
		{200, "{}", false},
		{200, `{"stop_reason": "refusal"}`, false},
		{200, `{"stop_reason": "max_tokens", "content": [{"type": "thinking"}]}`, true},
		{307, "", false}, {400, "", false}, {401, "", false}, {429, "", true}, {502, "<html>", true},
	} {
		calls := 0
		api := apiAt(t, func(w http.ResponseWriter, _ *http.Request) {
			calls++
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		_, _, err := api.Ask(t.Context(), notes, "notes", "query")
		if _, transient := errors.AsType[*Transient](err); err == nil || transient != test.transient || calls != 1 {
			t.Errorf("%+v: got %v after %d calls", test, err, calls)
		}
	}
}

func TestThinkingGoesBackUnchangedForThreeTurns(t *testing.T) {
	const content = `[{"type":"thinking","thinking":"","signature":"abc"},{"type":"tool_use","id":"t1","name":"Bash","input":{"n":1}}]`
	var last []byte
	api := apiAt(t, func(w http.ResponseWriter, r *http.Request) {
		last, _ = io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"stop_reason": "tool_use", "content": %s, "usage": {"input_tokens": 1, "cache_read_input_tokens": 9}}`, content)
	})
	verdict, usage, err := api.Ask(t.Context(), notes, "notes", "query")
	if err != nil || verdict.Loaded != nil || usage != (Usage{Calls: 3, InputTokens: 30}) || strings.Count(string(last), content) != 2 {
		t.Errorf("got %v, %v, %v; the last request was %s", verdict, usage, err, last)
	}
}

func TestTranscript(t *testing.T) {
	const (
		start = `{"type":"system","subtype":"init","tools":["Skill"],"skills":["notes","rival"]}` + "\n"
		done  = `{"type":"result","terminal_reason":"completed"}`
	)
	load := func(message, name string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"content":[{"type":"tool_use","name":"Skill","input":{"skill":%q}}]}}`+"\n", message, name)
	}
	for _, test := range []struct {
		events string
		loaded []string // nil for an error
	}{
		{"chatter\n" + start + load("1", "/notes"), []string{"notes"}},
		{start + load("1", "simplify") + load("2", "notes"), []string{"simplify", "notes"}},
		{start + load("1", "rival") + load("1", "notes"), []string{"rival", "notes"}},
		{start + load("1", "rival") + load("2", "notes"), []string{"rival"}},
		{start + load("1", "simplify") + `{"type":"result","terminal_reason":"max_turns","is_error":true}`, []string{"simplify"}},
		{start + load("1", "simplify"), nil},
		{start + done, nil},
		{start + load("1", "simplify") + `{"type":"result","subtype":"success","terminal_reason":"api_error"}`, nil},
		{strings.Replace(start, "Skill", "Bash", 1) + load("1", "simplify") + done, nil},
	} {
		session := transcript{stage: notes, wanted: "notes"}
		err := session.read(strings.NewReader(test.events))
		if (err != nil) != (test.loaded == nil) || err == nil && !slices.Equal(session.verdict.Loaded, test.loaded) {
			t.Errorf("%s\ngot %v, %v", test.events, session.verdict.Loaded, err)
		}
	}
}

func TestAnotherProviderIsNotAnthropicsEndpoint(t *testing.T) {
	for setting, want := range map[string]bool{
		"CLAUDE_CODE_USE_BEDROCK=0": true, "ANTHROPIC_BASE_URL=https://api.anthropic.com/": true,
		"CLAUDE_CODE_USE_BEDROCK=1": false, "ANTHROPIC_BASE_URL=https://api.anthropic.com.example": false,
	} {
		if identity, err := identify([]string{setting}); err != nil || identity.Anthropic != want {
			t.Errorf("%s: got %+v, %v", setting, identity, err)
		}
	}
}

func TestALoginIsReadHoweverItsFileWasSaved(t *testing.T) {
	const settings = "{\r\n\"apiKeyHelper\": \"열쇠\"}"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(settings)
	for _, text := range []string{settings, "\ufeff" + settings, wide} {
		dir := t.TempDir()
		testenv.WriteFiles(t, dir, map[string]string{"settings.json": text})
		if found, err := readLogin(filepath.Join(dir, "settings.json")); err != nil || found.APIKey != "열쇠" {
			t.Errorf("%q: got %+v, %v", text, found, err)
		}
	}
}
