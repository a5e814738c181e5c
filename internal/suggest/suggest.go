// Package suggest guesses which name a person meant to type.
package suggest

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/series"
)

// Hint words the next step after a name that is not among the candidates: the
// one that was probably meant, or else those to choose from. With no
// candidates it returns "".
func Hint(typed string, candidates []string) string {
	const shown = 15
	switch closest, ok := Closest(typed, candidates); {
	case ok:
		return "did you mean " + closest + "?"
	case len(candidates) == 0:
		return ""
	case len(candidates) == 1:
		return "there is only " + candidates[0]
	case len(candidates) > shown:
		return "choose from " + series.Few(candidates, shown)
	}
	last := len(candidates) - 1
	return "choose from " + strings.Join(candidates[:last], ", ") + " or " + candidates[last]
}

// Closest returns the candidate that typed most likely stands for: one that is
// a few slips away, or else one that it abbreviates. The earlier candidate wins
// a tie. It reports false when nothing is close enough to be worth offering.
func Closest(typed string, candidates []string) (string, bool) {
	keys := keystrokes(typed)
	best, fewest := "", min(max(1, len(keys)/3), 3)+1
	for _, candidate := range candidates {
		other := keystrokes(candidate)
		if max(len(keys)-len(other), len(other)-len(keys)) >= fewest {
			continue
		}
		if slips := distance(keys, other); slips < fewest && slips < max(len(keys), len(other)) {
			best, fewest = candidate, slips
		}
	}
	if best != "" || len(keys) < 3 {
		return best, best != ""
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(string(keystrokes(candidate)), string(keys)) {
			return candidate, true
		}
	}
	return "", false
}

// keystrokes decomposes a name, so that a wrong letter in a Hangul syllable
// weighs as much as a wrong letter in a Latin word.
func keystrokes(name string) []rune {
	return []rune(norm.NFD.String(strings.ToLower(name)))
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	var above, twoAbove []int
	for i := range a {
		twoAbove, above = above, slices.Clone(row)
		row[0] = i + 1
		for j := range b {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoAbove[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
