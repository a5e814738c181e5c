package lockfile_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillpm/skillpm/lockfile"
)

// The files in testdata are in people's repositories, so they never change. A
// new format gets new files beside them.
func TestTheFirstFormatStillOpens(t *testing.T) {
	lockText := must(os.ReadFile("testdata/format-1.lock"))
	lock := must(lockfile.ParseLock("skills.lock", lockText))
	if diff := cmp.Diff(string(lockText), string(must(lock.Marshal()))); diff != "" {
		t.Errorf("writing the lock again changes it:\n%s", diff)
	}

	got := must(lockfile.ParseWants("skills.yaml", must(os.ReadFile("testdata/format-1.yaml"))))
	want := &lockfile.Wants{Registry: "ghcr.io/acme/skills", Agents: []string{"claude-code", "codex"}, Map: true, Skills: map[string]lockfile.Want{
		"format-on-save": {Source: "format-on-save@~2.0", Allow: []string{"hooks"}},
		"house-style":    {Source: "./skills/house-style"},
		"pdf":            {Source: "acme/documents#main", Path: "skills/pdf"},
		"회의록":            {Source: "git@git.example.com:ai/minutes.git#^1.4"},
	}}
	if !got.Equal(want) {
		t.Errorf("got %+v", got)
	}
}

func TestWantsMayStateTheirFormat(t *testing.T) {
	w := parseWants("format: 1\nskills:\n")
	w.Set("notes", lockfile.Want{Source: "notes"})
	if got := string(must(w.Marshal())); got != "format: 1\nskills:\n  notes: notes\n" {
		t.Errorf("got %q", got)
	}
	_, err := lockfile.ParseWants("skills.yaml", []byte("groups: [a]\nformat: 2\n"))
	wantError(t, err, "skills.yaml is in format 2", "hint: upgrade skillpm")
}
