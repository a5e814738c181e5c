package suggest

import "testing"

func TestClosest(t *testing.T) {
	names := []string{"install", "init", "list", "outdated", "meeting-notes", "회의록", "g"}
	for typed, want := range map[string]string{
		"instal":   "install",
		"isntall":  "install",
		"lsit":     "list",
		"LIST":     "list",
		"out":      "outdated",
		"meeting":  "meeting-notes",
		"회이록":      "회의록",
		"번역":       "",
		"x":        "",
		"":         "",
		"frobnify": "",
	} {
		if got, ok := Closest(typed, names); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v; want %q", typed, got, ok, want)
		}
	}
}

func TestHint(t *testing.T) {
	for want, candidates := range map[string][]string{
		"":                            nil,
		"did you mean zsh?":           {"bash", "zsh"},
		"there is only bash":          {"bash"},
		"choose from bash, nu or elk": {"bash", "nu", "elk"},
	} {
		if got := Hint("zhs", candidates); got != want {
			t.Errorf("Hint among %q = %q, want %q", candidates, got, want)
		}
	}
}
