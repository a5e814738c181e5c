// Package listing models the list of skills that Claude Code shows its model.
//
// The list is all that the model knows of a skill when it decides whether to
// load it. Each entry has a limit and the whole list has a budget; a skill that
// does not fit is listed by name alone, and hardly ever triggers.
package listing

import (
	"strings"

	"golang.org/x/text/width"
)

const (
	// MaxText is where one skill's text is cut, in characters.
	MaxText = 1536

	// LargeBudget is the list's size for a model with a context of a million tokens.
	LargeBudget = 30_000
	// SmallBudget is its size for one with 200,000.
	SmallBudget = 8_000
	// BuiltIn is about how much of the budget Claude Code's own skills take.
	BuiltIn = 6_200
)

// An Entry is one skill, as the model sees it.
type Entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	WhenToUse   string `json:"when_to_use,omitempty"`
}

// Text returns what follows the name in the list.
func (e Entry) Text() string {
	text := e.Description
	if e.WhenToUse != "" {
		text += " - " + e.WhenToUse
	}
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > MaxText {
		return string(runes[:MaxText-1]) + "…"
	}
	return text
}

// Line returns the skill's line in a list that has room for it.
func (e Entry) Line() string { return "- " + e.Name + ": " + e.Text() }

// Fit reports, for each entry, whether its text fits in a list of that budget.
// Every name is listed. Texts are then given room in order, so a short one may
// still fit after a long one has not.
func Fit(entries []Entry, budget int) []bool {
	room := budget - BuiltIn
	for _, entry := range entries {
		room -= Width("- " + entry.Name + "\n")
	}
	fits := make([]bool, len(entries))
	for i, entry := range entries {
		if cost := Width(": " + entry.Text()); cost <= room {
			fits[i] = true
			room -= cost
		}
	}
	return fits
}

// Width measures text as the budget does: Hangul and other wide characters count double.
func Width(text string) int {
	total := 0
	for _, r := range text {
		total++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			total++
		}
	}
	return total
}
