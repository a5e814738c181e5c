// Package judge puts one query to a model and sees which skill it loads.
//
// There are two judges. [Claude] drives the user's own Claude Code, so it is the
// real thing and needs no API key. [API] calls the Messages API with a prompt of
// the same shape, and costs the machine almost nothing. Under both, the model
// sees only the skills' names and descriptions, and no tool that it calls is run.
//
// A query has three outcomes, not two: the skill was loaded, it was not, or the
// judge could not tell. The third is always an error and never a [Verdict].
package judge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill/listing"
)

const (
	// defaultModel is the current Sonnet.
	defaultModel = "sonnet"

	// maxTurns lets a model look around, as real ones do, before it loads a skill.
	maxTurns = 3

	anthropicEndpoint = "https://api.anthropic.com"
)

// A Judge asks a model. Its methods may be called from many goroutines. Both
// return what was used even when they fail.
type Judge interface {
	Identity() Identity
	// Ask puts the query to the model until it loads one of the stage's skills or
	// runs out of turns. It may stop as soon as the wanted skill is loaded.
	Ask(ctx context.Context, stage Stage, wanted, query string) (Verdict, Usage, error)
	// Write returns the model's answer to a prompt, with no tools on offer.
	Write(ctx context.Context, prompt string) (string, Usage, error)
}

// Identity is everything about a judge that could change a verdict.
type Identity struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Model    string `json:"model"`
	Endpoint string `json:"endpoint"` // without credentials
	// Anthropic says whether Endpoint is Anthropic's own API.
	Anthropic bool `json:"anthropic_endpoint"`
	// Settings are the user's variables that steer the model.
	Settings []string `json:"-"`
}

// String names the model and the judge, and the endpoint if it is not Anthropic's.
func (i Identity) String() string {
	text := fmt.Sprintf("%s through the %s judge (version %s)", i.Model, i.Name, i.Version)
	if !i.Anthropic {
		text += " at " + i.Endpoint
	}
	return text
}

// A Stage is what the model sees beside the query.
type Stage struct {
	Skills []listing.Entry
	// Context is the project's instructions, such as its CLAUDE.md.
	Context string
	// Budget holds the list of skills to a size: 1 is what users get unless they
	// raise it, and 2 is twice that. At 0, every description is shown.
	Budget float64
}

// offers reports whether any of the names is a skill on the stage.
func (s Stage) offers(names []string) bool {
	return slices.ContainsFunc(s.Skills, func(e listing.Entry) bool { return slices.Contains(names, e.Name) })
}

// A Verdict is what the model did with one query.
type Verdict struct {
	Loaded []string `json:"loaded"` // the skills that it asked for, in order
	Model  string   `json:"model"`  // the model that answered, as it named itself
}

// Usage counts calls to the model, and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Calls += other.Calls
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
}

// A Transient error may be gone at the next try.
type Transient struct {
	Err error
	// After is how long the server asked us to wait, if Timed.
	After time.Duration
	Timed bool
}

func (t *Transient) Error() string { return t.Err.Error() }
func (t *Transient) Unwrap() error { return t.Err }

// statusError explains an error of the API. The hint is for a refused login.
func statusError(status int, message, loginHint string) error {
	err := fault.New("the model's server answered %d: %s", status, excerpt(message))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return err.Hint("%s", loginHint)
	case status == http.StatusNotFound:
		return err.Hint("check --model and ANTHROPIC_BASE_URL")
	case status == http.StatusTooManyRequests:
		return &Transient{Err: err.Hint("run the command again with --num-workers 2; the verdicts so far are kept")}
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= 500:
		return &Transient{Err: err}
	}
	return err
}

// excerpt shortens what another program said to fit in an error.
func excerpt(text string) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}

// parseEndpoint reads ANTHROPIC_BASE_URL. It also returns the form that is safe to show.
func parseEndpoint(base string) (endpoint *url.URL, shown string, err error) {
	if base == "" {
		base = anthropicEndpoint
	}
	endpoint, err = url.Parse(strings.TrimRight(base, "/"))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "https" && endpoint.Scheme != "http") {
		return nil, "", fault.New("ANTHROPIC_BASE_URL is not an http or https address").
			Hint("unset it, or give it the form %s", anthropicEndpoint)
	}
	return endpoint, endpoint.Scheme + "://" + endpoint.Host + endpoint.Path, nil
}
