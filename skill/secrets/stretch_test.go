package secrets

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheShortcutsFindWhatSearchingEverythingDoes(t *testing.T) {
	set, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{
		"\n", "\r\n", " ", "=", ": ", "\"", "API_KEY", "my-token", "heroku", "İ회의록", "q8Zr3LmT0vXw7Kd2PbN5", strings.Repeat("words ", 15),
		"s.", "Zr3L", "AKIA" + "Q8ZR3LMT2VXW7KD2", "cohere", "newrelic", "NRAK-" + "q8zr3lmt0vxw7kd2pbn5q8zr3lm",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 20, 120).Draw(t, "pieces"), ""))
		var want []Finding
		for i, stretches := range set.stretches(text) {
			if len(stretches) == 0 {
				continue
			}
			rule, err := set.rules[i].compile()
			if err != nil {
				t.Fatal(err)
			}
			for _, offset := range set.apply(rule, "a.md", text, len(text)) {
				want = append(want, Finding{"a.md", bytes.Count(text[:offset], []byte("\n")), rule.RuleID})
			}
		}
		if got, err := set.search("a.md", text, len(text)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v in %q", got, err, want, text)
		}
	})
}

func TestEachKeywordLeadsToItsRule(t *testing.T) {
	set, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	for i, lazy := range set.rules {
		rule, _ := lazy.compile()
		for _, keyword := range rule.Keywords {
			if len(set.stretches([]byte("a " + strings.ToUpper(keyword)))[i]) != 1 {
				t.Errorf("%s is not tried near %q", rule.RuleID, keyword)
			}
		}
	}
}
