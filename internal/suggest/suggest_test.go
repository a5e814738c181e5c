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
