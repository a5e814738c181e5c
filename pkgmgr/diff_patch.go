package pkgmgr

import (
	"bytes"
	"io"
	"path/filepath"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillpm/skillpm/skill"
)

// FileDiff is how one file differs between two states of a skill.
type FileDiff struct {
	Path   string `json:"path"`
	Status string `json:"status"` // "added", "changed" or "removed"
	// Patch is a unified diff, or "" if the file is not text or is too large.
	Patch string `json:"patch,omitempty"`
}

// side is one of the two states that a diff compares.
type side struct {
	label string
	sums  skill.Sums
	open  func(path string) (io.ReadCloser, error)
}

func compare(from, to side) []FileDiff {
	diffs := []FileDiff{}
	for _, path := range from.sums.Differences(to.sums) {
		diff := FileDiff{Path: path, Status: "changed"}
		if from.sums[path] == "" {
			diff.Status = "added"
		} else if to.sums[path] == "" {
			diff.Status = "removed"
		}
		old, oldIsText := from.text(path)
		next, nextIsText := to.text(path)
		if oldIsText && nextIsText {
			diff.Patch = udiff.Unified(from.label+"/"+path, filepath.ToSlash(to.label)+"/"+path, old, next)
		}
		diffs = append(diffs, diff)
	}
	return diffs
}

// text returns a file's text, which for an absent file is empty.
func (s side) text(path string) (text string, ok bool) {
	if s.sums[path] == "" {
		return "", true
	}
	r, err := s.open(path)
	if err != nil {
		return "", false // a link, say
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, skill.MaxDocumentBytes+1))
	return string(data), err == nil && len(data) <= skill.MaxDocumentBytes && utf8.Valid(data) && !bytes.Contains(data, []byte{0})
}
