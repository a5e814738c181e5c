package pkgmgr

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// isCommittedCopy reports whether an item is an untouched copy from its local
// source, as the project has committed both. The lock has no hash of a local
// folder, and the record does not see a clone, a pull or a checkout, so only git
// can tell that the copy holds nobody's work.
func (p *planner) isCommittedCopy(ctx context.Context, m *member, it item) bool {
	if m == nil || !m.pinned || !m.entry.Local || m.spec.Location == "" || it.found.isLink() || p.scope.Kind != scope.Project {
		return false
	}
	source, copies := m.sourceFolder(), p.committed(ctx, "HEAD", it.found.path)
	if p.scope.IsOriginal(it.name, source) || !p.holdsBlobs(ctx, it.found, copies) {
		return false
	}
	isCopyAt := func(commit string) bool {
		originals := p.committed(ctx, commit, source)
		if it.found.files == nil { // A command or a subagent keeps its name, in another folder.
			return slices.ContainsFunc(slices.Collect(maps.Keys(originals)), func(name string) bool {
				path, _ := scope.RealPath(filepath.Join(source, name))
				return originals[name] == copies["."] && filepath.Base(path) == filepath.Base(it.found.path) && path != it.found.path
			})
		}
		// The source may have more, but only files that are left out of a skill.
		maps.DeleteFunc(originals, func(name, _ string) bool { return copies[name] == "" && m.installed.Files[name] == "" })
		return maps.Equal(originals, copies)
	}
	if isCopyAt("HEAD") {
		return true
	}
	// Someone may have committed an edit to the source without installing it.
	copied, _ := askGit(ctx, p.scope.Root, "--literal-pathspecs", "rev-list", "-1", "HEAD", "--", it.found.path)
	return copied != "" && isCopyAt(copied)
}

// committed returns the blob of each file under path in a commit, by its name
// from there, which is "." if path is itself a file. Modes are left out, since
// installing makes a script executable.
func (w *workspace) committed(ctx context.Context, commit, path string) map[string]string {
	blobs := map[string]string{}
	listing, _ := askGit(ctx, w.scope.Root, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", path)
	for line := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if _, blob, ok := strings.Cut(about, " blob "); ok {
			name, _ = filepath.Rel(path, filepath.Join(w.scope.Root, name))
			blobs[filepath.ToSlash(name)] = blob
		}
	}
	return blobs
}

// holdsBlobs reports whether an occupant's bytes are those blobs and no more, but
// for CRLF. `git status` would not do: a filter or skip-worktree hides an edit.
func (w *workspace) holdsBlobs(ctx context.Context, found occupant, blobs map[string]string) bool {
	names := []string{"."}
	if found.files != nil {
		names = slices.Sorted(maps.Keys(found.files))
	}
	if len(names) != len(blobs) {
		return false
	}
	hashes, _ := askGit(ctx, w.scope.Root, append([]string{"hash-object", "--no-filters", "--"}, under(found.path, names)...)...)
	return slices.EqualFunc(names, strings.Fields(hashes), func(name, hash string) bool {
		if hash == blobs[name] {
			return true
		}
		data, err := gitOutput(ctx, w.scope.Root, "cat-file", "blob", blobs[name])
		return err == nil && occupant{path: filepath.Join(found.path, name)}.isWithLF(skill.Sum(data), nil)
	})
}

func under(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// unconverted returns a local skill's files, taking from its installed copy each
// one that differs from that only by the CRLF that autocrlf gives a checkout. Git
// leaves the copy alone, so it has the bytes that every other clone has. It
// returns nil if there is no such file.
func (s *site) unconverted(ctx context.Context, original *skill.Package) *skill.Tree {
	m := s.member
	if !m.entry.Local || s.scope.Kind != scope.Project || len(m.items) == 0 || m.items[0].found.content == original.Content {
		return nil
	}
	found, source := m.items[0].found, m.sourceFolder()
	tree, converted := *original.Tree, false
	tree.Files = slices.Clone(tree.Files)
	for i, file := range tree.Files {
		copied := found.files[file.Path]
		if copied == "" || copied == original.Sums[file.Path] {
			continue
		}
		if sum, _ := skill.SumWithLF(filepath.Join(source, file.Path)); sum == copied {
			tree.Files[i].Open = func() (io.ReadCloser, error) { return skill.Dir(found.path).Open(file.Path) }
			converted = true
		}
	}
	if !converted {
		return nil
	}
	if setting, _ := askGit(ctx, source, "config", "--type=bool", "core.autocrlf"); setting != "true" {
		return nil
	}
	return &tree
}
