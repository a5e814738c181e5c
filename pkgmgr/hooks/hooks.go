// Package hooks puts a skill's hooks into Claude Code's settings.json and takes
// them out again. It works on bytes and touches no file.
//
// The file is the user's, so every edit is a splice: bytes outside the added or
// removed group stay as they are, and removing all that was added, in any
// order, gives the original back.
//
// Claude Code drops unknown keys when it rewrites the file, so no marker can
// say whose a group is. Groups are recognised by value, on the keys that
// Claude Code keeps. The little that the file cannot tell is kept in a [Note].
//
// An installer calls [Expand] on each of a skill's groups, then [Sync] once
// with the groups of the whole scope.
package hooks

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
)

// Group is one entry in an event's list: a matcher and its handlers.
type Group struct {
	Event string          `json:"event"`
	Value json.RawMessage `json:"value"`
}

// Note remembers what the user had before hooks were added. With the zero
// Note, Sync takes every group in had for its own and prunes what that empties.
type Note struct {
	// Empty holds the text of each object or list that was empty until a hook
	// went in, by its path in the file: "", "hooks" or "hooks/EVENT".
	Empty map[string]string `json:"empty,omitempty"`
	// Blank is the text of a file that held only white space.
	Blank *string `json:"blank,omitempty"`
	// Theirs identifies wanted groups that the user had written already.
	Theirs []string `json:"theirs,omitempty"`
}

// Result is the outcome of Sync.
type Result struct {
	Settings []byte // nil if the file should not exist
	Note     Note   // to pass to the next Sync
	Added    []Group
	Removed  []Group
}

// Sync edits settings, which is nil if there is no such file, so that it holds
// every group in want and none that is only in had. Both lists cover the whole
// scope and may repeat a group.
//
// A wanted group that is in the file but not in had is the user's, and stays
// when it is no longer wanted. So where settings.json may arrive through git,
// had must include the groups of the skills that the lock already names.
//
// With nothing in either list, Sync does not look at settings. Otherwise a
// file that Claude Code would not parse is a [*SyntaxError].
func Sync(settings []byte, had, want []Group, note Note) (Result, error) {
	if len(had) == 0 && len(want) == 0 {
		return Result{Settings: settings}, nil
	}
	file, err := open(settings, note)
	if err != nil {
		return Result{}, err
	}
	old := make(map[string]Group)
	for _, group := range had {
		old[group.identity()] = group
	}

	// Additions come first, so that a list whose only group is replaced keeps
	// its place in the file.
	var result Result
	var theirs []string
	settled := make(map[string]bool)
	for _, group := range want {
		id := group.identity()
		if id == "" {
			return Result{}, fault.New("a %s hook is not of the form {\"matcher\": …, \"hooks\": […]}", group.Event)
		}
		if settled[id] {
			continue
		}
		settled[id] = true
		previous, installed := old[id]
		switch index := file.find(group); {
		case index < 0:
			err = file.add(group)
			result.Added = append(result.Added, group)
		case !installed || slices.Contains(note.Theirs, id):
			theirs = append(theirs, id)
		case !slices.ContainsFunc(want, previous.equal):
			// Only a key that is newer than this package has changed.
			err = file.replace(group, index)
			result.Added = append(result.Added, group)
		}
		if err != nil {
			return Result{}, err
		}
	}
	for _, group := range had {
		id := group.identity()
		if settled[id] || slices.Contains(note.Theirs, id) {
			continue
		}
		settled[id] = true
		if index := file.find(group); index >= 0 {
			if err := file.remove([]string{hooksKey, group.Event}, index); err != nil {
				return Result{}, err
			}
			result.Removed = append(result.Removed, group)
		}
	}

	if result.Settings, err = file.bytes(); err != nil {
		return Result{}, err
	}
	if len(want) > 0 {
		slices.Sort(theirs)
		result.Note = Note{Empty: file.empty, Blank: file.blank, Theirs: theirs}
	}
	return result, nil
}

// Set holds groups by value, as Sync tells them apart.
type Set struct{ identities map[string]bool }

// Present returns the groups in settings. A file that Claude Code would not
// parse is a [*SyntaxError].
func Present(settings []byte) (Set, error) {
	file, err := open(settings, Note{})
	if err != nil {
		return Set{}, err
	}
	set := Set{make(map[string]bool)}
	for _, event := range file.events() {
		if file.expect('[', hooksKey, event) != nil {
			continue // as in Sync, it matters only to a group of that event
		}
		for _, group := range items(file.at(hooksKey, event)) {
			set.identities[Group{event, file.text[group.start:group.end]}.identity()] = true
		}
	}
	return set, nil
}

// Has reports whether the set holds group.
func (s Set) Has(group Group) bool {
	id := group.identity()
	return id != "" && s.identities[id]
}

// Handler is one action of a group, with the keys that Claude Code keeps.
type Handler struct {
	Type            string            `json:"type"`
	Command         string            `json:"command,omitempty"`
	Args            []string          `json:"args,omitzero"` // not nil: Command runs without a shell
	Shell           string            `json:"shell,omitempty"`
	URL             string            `json:"url,omitempty"`
	Headers         map[string]string `json:"headers,omitempty"`
	AllowedEnvVars  []string          `json:"allowedEnvVars,omitempty"`
	Server          string            `json:"server,omitempty"`
	Tool            string            `json:"tool,omitempty"`
	Input           map[string]any    `json:"input,omitempty"` // the tool's own schema
	Prompt          string            `json:"prompt,omitempty"`
	Model           string            `json:"model,omitempty"`
	If              string            `json:"if,omitempty"`
	Timeout         float64           `json:"timeout,omitempty"`
	OnFailure       string            `json:"onFailure,omitempty"`
	StatusMessage   string            `json:"statusMessage,omitempty"`
	Once            bool              `json:"once,omitempty"`
	Async           bool              `json:"async,omitempty"`
	AsyncRewake     bool              `json:"asyncRewake,omitempty"`
	ContinueOnBlock bool              `json:"continueOnBlock,omitempty"`
}

// Rule is a group as Claude Code understands it.
type Rule struct {
	Matcher  string    `json:"matcher,omitempty"`
	Handlers []Handler `json:"hooks"`
}

// Rule decodes the group.
func (g Group) Rule() (Rule, error) {
	var rule Rule
	if err := json.Unmarshal(g.Value, &rule); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return Rule{}, errors.New(wrongType(mismatch))
		}
		return Rule{}, errors.New("it is not a JSON object")
	}
	if rule.Handlers == nil {
		return Rule{}, fmt.Errorf("it has no %q list", hooksKey)
	}
	return rule, nil
}

func wrongType(mismatch *json.UnmarshalTypeError) string {
	return fmt.Sprintf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
}

// identity is the same for two groups that differ only in layout, key order or
// unknown keys. It is empty for a malformed group.
func (g Group) identity() string {
	rule, err := g.Rule()
	if err != nil {
		return ""
	}
	canonical, err := json.Marshal(rule)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(canonical)
	return fmt.Sprintf("%s/%x", g.Event, sum[:8])
}

// equal reports whether two groups differ in white space at most.
func (g Group) equal(other Group) bool {
	var a, b bytes.Buffer
	return g.Event == other.Event && json.Compact(&a, g.Value) == nil && json.Compact(&b, other.Value) == nil &&
		bytes.Equal(a.Bytes(), b.Bytes())
}

// Entry is a group found in a settings file.
type Entry struct {
	Group
	Line int
}

// List returns the groups in settings, sorted by event, and decodes the file's
// other keys into rest as encoding/json does. A file that Claude Code would
// not parse, or that does not fit rest, is a [*SyntaxError].
func List(settings []byte, rest any) ([]Entry, error) {
	file, err := open(settings, Note{})
	if err != nil {
		return nil, err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(file.text, rest)); ok {
		return nil, syntaxError(file.text, int(mismatch.Offset), wrongType(mismatch))
	}
	var entries []Entry
	for _, event := range file.events() {
		if err := file.expect('[', hooksKey, event); err != nil {
			return nil, err
		}
		for _, group := range items(file.at(hooksKey, event)) {
			entries = append(entries, Entry{Group{event, file.text[group.start:group.end]}, lineOf(file.text, group.start)})
		}
	}
	return entries, nil
}
