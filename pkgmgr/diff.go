package pkgmgr

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

// Diff shows the user's edits to an installed skill. Given another source, or
// just a range of versions, it compares the skill as it is locked with that.
func (m *Manager) Diff(ctx context.Context, choice scope.Choice, name, other string) ([]FileDiff, error) {
	w, err := m.openWorkspace(ctx, choice, readOnly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if name, err = w.find(name); err != nil {
		return nil, err
	}
	_, isLocked := w.lock.Skills[name]
	_, isRecorded := w.record.Skills[name]
	var diffs []FileDiff
	switch {
	case !isLocked && (other != "" || !isRecorded):
		return nil, fault.New("%s is not locked yet", name).Hint("run `skillpm install%s`", w.scope.Flag())
	case other != "":
		diffs, err = w.diffVersions(ctx, w.lockedMember(name), other)
	case w.scope.Kind == scope.ClaudeAI:
		return nil, fault.Usage("the claude-ai scope holds zips, not files to edit").Hint("name a version or a source to compare with")
	default:
		diffs, err = w.diffEdits(ctx, name)
	}
	return diffs, about(name, err)
}

func (w *workspace) diffVersions(ctx context.Context, locked *member, other string) ([]FileDiff, error) {
	next, err := w.otherVersion(ctx, locked, other)
	if err != nil {
		return nil, err
	}
	var sides []side
	for i, m := range []*member{locked, next} {
		fetched, files, err := w.inspect(ctx, m)
		if err != nil {
			return nil, err
		}
		defer fetched.Close()
		sides = append(sides, side{[]string{"locked", "new"}[i], files.Sums, files.Tree.Open})
	}
	return compare(sides[0], sides[1]), nil
}

// diffEdits compares what is installed with the state that the user started
// from. After a pull has changed the lock, that is the locked one if git brought
// the files too, and otherwise the recorded one. The shorter diff tells which.
func (w *workspace) diffEdits(ctx context.Context, name string) ([]FileDiff, error) {
	recorded := w.record.Skills[name]
	entry, isLocked := w.lock.Skills[name]
	if !isLocked {
		if diffs, err := w.diffInstalled(ctx, w.pinnedMember(name, recorded.Pin), "installed"); err == nil {
			return diffs, nil
		}
		gone := func(string) (io.ReadCloser, error) { return nil, os.ErrNotExist } // only its sums are known
		return w.diffFolders(name, side{"installed", recorded.Files, gone}, recorded.Files[skill.DocumentFile] != "")
	}
	diffs, err := w.diffInstalled(ctx, w.lockedMember(name), "locked")
	if err == nil && recorded.Pin.Content != "" && recorded.Pin.Content != entry.Content {
		if earlier, err := w.diffInstalled(ctx, w.pinnedMember(name, recorded.Pin), "installed"); err == nil && sizeOf(earlier) < sizeOf(diffs) {
			return earlier, nil
		}
	}
	return diffs, err
}

func sizeOf(diffs []FileDiff) (size int) {
	for _, diff := range diffs {
		size += 1 + strings.Count(diff.Patch, "\n+") + strings.Count(diff.Patch, "\n-")
	}
	return size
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
	case locked.spec.Kind == source.Git && wanted == "latest":
		if next.spec.Range != "" {
			next.spec = locked.lifted()
		}
	case locked.spec.Kind == source.Git && notRange == nil:
		next.spec.Ref, next.spec.Range = "", wanted
	case locked.spec.Kind == source.Git && strings.HasPrefix(text, "#"):
		next.spec.Ref, next.spec.Range = text[1:], ""
	default:
		spec, err := w.parseTyped(text)
		if err != nil && locked.spec.Kind == source.Git {
			return nil, fault.New("%w", err).Hint(`for a branch or a tag, write "#%s"`, text)
		}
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

// diffFolders shows the user's edits to each of a skill's folders. A file that is
// as skillpm wrote it has none, even if a local source has moved on.
func (w *workspace) diffFolders(name string, from side, isSkill bool) ([]FileDiff, error) {
	written := w.record.Skills[name].Files
	diffs := []FileDiff{}
	folders, missing := w.foldersOf(name, isSkill), 0
	for _, folder := range folders {
		found, err := w.look(folder)
		if err != nil {
			return nil, err
		}
		if found.files != nil {
			changed := compare(from, side{w.describe(folder), found.files, skill.Dir(found.path).Open})
			diffs = append(diffs, slices.DeleteFunc(changed, func(d FileDiff) bool { return written != nil && found.files[d.Path] == written[d.Path] })...)
		} else if missing++; missing == len(folders) {
			return nil, fault.New("%s is not installed in %s", name, w.describe(folder)).Hint("run `skillpm install%s`", w.scope.Flag())
		}
	}
	return diffs, nil
}

// diffInstalled adds to diffFolders the edits to commands and subagents.
func (w *workspace) diffInstalled(ctx context.Context, m *member, label string) ([]FileDiff, error) {
	fetched, files, err := w.inspect(ctx, m)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	diffs, err := w.diffFolders(m.name, side{label, files.Sums, files.Tree.Open}, files.Document != nil)
	if err != nil {
		return nil, err
	}
	for _, part := range w.partsOf(files) {
		found, err := w.look(part.name)
		if err != nil {
			return nil, err
		}
		if found.content != "" && !found.isWithLF(files.Sums[part.Path], nil) {
			original := side{label, skill.Sums{part.Path: files.Sums[part.Path]}, files.Tree.Open}
			edited := side{filepath.Dir(filepath.Dir(w.describe(part.name))), skill.Sums{part.Path: found.content},
				func(string) (io.ReadCloser, error) { return os.Open(found.path) }}
			diffs = append(diffs, compare(original, edited)...)
		}
	}
	return diffs, nil
}
