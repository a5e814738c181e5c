package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

// Limits on a file of cases. Each case costs calls to a model, and travels in the signed release.
const (
	MaxCases       = 500
	MaxQueryLength = 10_000 // characters
)

// ModelLabelled is the Origin of a case that a model drafted.
const ModelLabelled = "model-labelled"

const caseShape = `write it as [{"query": "…", "should_trigger": true}, …]`

// A Case is something that a user might ask, and whether the skill should load for it.
type Case struct {
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
	Origin        string `json:"origin,omitempty"`
}

// IsCommand reports whether Claude Code would take the query for a slash command.
// Such a query never reaches the model, so it says nothing of a description.
func (c Case) IsCommand() bool { return strings.HasPrefix(strings.TrimSpace(c.Query), "/") }

// ReadCases reads a file of cases.
func ReadCases(path string) ([]Case, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return ParseCases(path, data)
}

// ParseCases reads skill-creator's format: a JSON list of cases, bare or under
// "queries", "evals" or "cases". Other keys are ignored, and a case that is there
// twice counts once.
func ParseCases(name string, data []byte) ([]Case, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.ContainsRune(data, 0) {
		return nil, fault.New("%s is not UTF-8 text", name).Hint("save it as UTF-8")
	}
	entries, err := caseEntries(name, data)
	if err != nil {
		return nil, err
	}
	var cases []Case
	labels := map[string]bool{}
	offset := 0
	for _, entry := range entries {
		offset += max(0, bytes.Index(data[offset:], entry))
		c, err := parseCase(entry)
		label, repeated := labels[c.Query]
		if err == nil && repeated && label != c.ShouldTrigger {
			err = fault.New("an earlier case has the same query and the opposite should_trigger").Hint("remove one of them")
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, lineAt(data, offset), err)
		}
		if !repeated {
			labels[c.Query] = c.ShouldTrigger
			cases = append(cases, c)
		}
		offset += len(entry)
	}
	return cases, nil
}

func caseEntries(name string, data []byte) ([]json.RawMessage, error) {
	var entries []json.RawMessage
	err := json.Unmarshal(data, &entries)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault.New("%s:%d: it is not JSON: %w", name, lineAt(data, int(syntax.Offset)-1), err).Hint(caseShape)
	}
	var wrapper struct{ Queries, Evals, Cases []json.RawMessage }
	if err != nil && json.Unmarshal(data, &wrapper) == nil {
		entries = append(append(wrapper.Queries, wrapper.Evals...), wrapper.Cases...)
	}
	switch {
	case len(entries) == 0:
		return nil, fault.New("%s holds no cases", name).Hint(caseShape)
	case len(entries) > MaxCases:
		return nil, fault.New("%s holds %d cases, and the limit is %d", name, len(entries), MaxCases).Hint("keep the hardest; 20 are usually enough")
	}
	return entries, nil
}

func parseCase(entry json.RawMessage) (Case, error) {
	var fields struct {
		Query, Prompt, Origin json.RawMessage
		ShouldTrigger         json.RawMessage `json:"should_trigger"`
	}
	if json.Unmarshal(entry, &fields) != nil {
		return Case{}, fault.New("a case must be an object").Hint(caseShape)
	}
	c := Case{ShouldTrigger: string(fields.ShouldTrigger) == "true"}
	if string(fields.Origin) == `"`+ModelLabelled+`"` {
		c.Origin = ModelLabelled
	}
	switch {
	case fields.Prompt != nil && fields.Query == nil && fields.ShouldTrigger == nil:
		return c, fault.New(`this case has a "prompt", so it tests what a skill does and not when it triggers`).Hint("put trigger cases in %s", DefaultCasesFile)
	case json.Unmarshal(fields.Query, &c.Query) != nil || strings.TrimSpace(c.Query) == "":
		return c, fault.New(`this case has no "query" text`).Hint(caseShape)
	case !c.ShouldTrigger && string(fields.ShouldTrigger) != "false":
		return c, fault.New(`this case needs "should_trigger": true or false, without quotes`).Hint(caseShape)
	case utf8.RuneCountInString(c.Query) > MaxQueryLength:
		return c, fault.New("this query is longer than the limit of %d characters", MaxQueryLength).Hint("shorten it")
	}
	return c, nil
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:max(0, offset)], []byte("\n"))
}

// FormatCases returns cases as a file that skill-creator reads too, one to a line.
func FormatCases(cases []Case) []byte {
	var lines [][]byte
	for _, c := range cases {
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(c) // a Case cannot fail
		lines = append(lines, bytes.TrimSpace(line.Bytes()))
	}
	return fmt.Appendf(nil, "[\n  %s\n]\n", bytes.Join(lines, []byte(",\n  ")))
}
