package pkgmgr

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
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

// Diff compares a skill as it is locked with the copy that is installed. Given
// another source, or just a range of versions, it compares with that instead.
func (m *Manager) Diff(ctx context.Context, choice scope.Choice, name, other string) ([]FileDiff, error) {
	w, err := m.openWorkspace(ctx, choice, readOnly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if name, err = w.find(name); err != nil {
		return nil, err
	}
	if _, ok := w.lock.Skills[name]; !ok {
		if recorded, ok := w.record.Skills[name]; ok && other == "" {
			// The lock has dropped it, so only the sums of its files are known.
			gone := func(string) (io.ReadCloser, error) { return nil, os.ErrNotExist }
			return w.diffFolders(name, side{"installed", recorded.Files, gone}, recorded.Files[skill.DocumentFile] != "")
		}
		return nil, fault.New("%s is not locked yet", name).Hint("run `skillpm install%s`", w.scope.Flag())
	}
	locked := w.lockedMember(name)
	fetched, files, err := w.inspect(ctx, locked)
	if err != nil {
		return nil, about(name, err)
	}
	defer fetched.Close()
	from := side{"locked", files.Sums, files.Tree.Open}
	if other == "" {
		return w.diffInstalled(name, from, files)
	}
	next, err := w.otherVersion(ctx, locked, other)
	if err != nil {
		return nil, err
	}
	nextFetched, nextFiles, err := w.inspect(ctx, next)
	if err != nil {
		return nil, about(name, err)
	}
	defer nextFetched.Close()
	return compare(from, side{"new", nextFiles.Sums, nextFiles.Tree.Open}), nil
}

// inspect reads a member's files, and leaves them open.
func (w *workspace) inspect(ctx context.Context, m *member) (*source.Fetched, *skill.Package, error) {
	if err := w.vet(ctx, m); err != nil {
		return nil, nil, err
	}
	fetched, err := w.fetch(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	files, err := m.extract(fetched.Tree, "", nil)
	if err != nil {
		return nil, nil, cmp.Or(err, fetched.Close())
	}
	return fetched, files, nil
}

func (w *workspace) otherVersion(ctx context.Context, locked *member, text string) (*member, error) {
	next := &member{name: locked.name, spec: locked.spec}
	wanted := strings.TrimPrefix(text, "@")
	_, notRange := resolve.ParseRange(wanted)
	switch {
	case locked.spec.Kind == source.OCI && (notRange == nil || wanted == "latest"):
		next.spec.Ref, next.spec.Range = "", strings.TrimSuffix(wanted, "latest")
	case locked.spec.Kind == source.Git && (notRange == nil || strings.HasPrefix(text, "#")):
		if next.spec.Ref, next.spec.Range = "", wanted; notRange != nil {
			next.spec.Ref, next.spec.Range = text[1:], ""
		}
	default:
		spec, err := w.parseTyped(text)
		if err != nil {
			return nil, err
		}
		next.spec = spec
	}
	if !next.isRelease() {
		return next, nil
	}
	var err error
	next.vetted, err = w.vetTyped(ctx, next.spec)
	return next, err
}

// diffFolders shows the user's edits to each of a skill's folders.
func (w *workspace) diffFolders(name string, locked side, isSkill bool) ([]FileDiff, error) {
	if w.scope.Kind == scope.ClaudeAI {
		return nil, fault.Usage("the claude-ai scope holds zips, not files to edit").Hint("name a version or a source to compare with")
	}
	diffs := []FileDiff{}
	folders, missing := w.foldersOf(name, isSkill), 0
	for _, folder := range folders {
		found, err := w.look(folder)
		if err != nil {
			return nil, err
		}
		if found.files != nil {
			diffs = append(diffs, compare(locked, side{w.describe(folder), found.files, skill.Dir(found.path).Open})...)
		} else if missing++; missing == len(folders) {
			return nil, fault.New("%s is not installed in %s", name, w.describe(folder)).Hint("run `skillpm install%s`", w.scope.Flag())
		}
	}
	return diffs, nil
}

// diffInstalled adds to diffFolders the edits to commands and subagents.
func (w *workspace) diffInstalled(name string, locked side, files *skill.Package) ([]FileDiff, error) {
	diffs, err := w.diffFolders(name, locked, files.Document != nil)
	if err != nil {
		return nil, err
	}
	for _, part := range w.partsOf(files) {
		found, err := w.look(part.name)
		if err != nil {
			return nil, err
		}
		if found.content != "" && !found.isWithLF(files.Sums[part.Path], nil) {
			label := filepath.Dir(filepath.Dir(w.describe(part.name)))
			edited := side{label, skill.Sums{part.Path: found.content}, func(string) (io.ReadCloser, error) { return os.Open(found.path) }}
			diffs = append(diffs, compare(side{locked.label, skill.Sums{part.Path: files.Sums[part.Path]}, locked.open}, edited)...)
		}
	}
	return diffs, nil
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
