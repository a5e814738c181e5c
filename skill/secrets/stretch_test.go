package secrets

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSearchingNearKeywordsFindsWhatSearchingEverythingDoes(t *testing.T) {
	set, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{"\n", "\r\n", " ", "=", ": ", "\"", "API_KEY", "my-token", "heroku", "İ회의록", "q8Zr3LmT0vXw7Kd2PbN5", strings.Repeat("words ", 15)}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 20, 120).Draw(t, "pieces"), ""))
		for _, lazy := range set.rules {
			stretches := lazy.stretches(lowerASCII(text))
			if !lazy.isAssignment || len(stretches) == 0 {
				continue
			}
			rule, err := lazy.compile()
			if err != nil {
				t.Fatal(err)
			}
			var near []int
			for _, part := range stretches {
				for _, offset := range set.apply(rule, "a.md", text[part.start:part.end], len(text)) {
					near = append(near, part.start+offset)
				}
			}
			if whole := set.apply(rule, "a.md", text, len(text)); !slices.Equal(near, whole) {
				t.Fatalf("%s finds %v near its keywords, and %v in all of %q", rule.RuleID, near, whole, text)
			}
		}
	})
}
