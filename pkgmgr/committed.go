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
	git := func(args ...string) (string, error) {
		return askGit(ctx, p.scope.Root, append([]string{"--literal-pathspecs"}, args...)...)
	}
	// committed returns the blob of each file at or under path, by its name from there.
	committed := func(commit, path string) map[string]string {
		blobs := map[string]string{}
		relative, _ := filepath.Rel(p.scope.Root, path)
		listing, _ := git("ls-tree", "-r", "-z", commit, "--", path)
		for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
			about, name, _ := strings.Cut(line, "\t")
			_, blob, _ := strings.Cut(about, " ") // not the mode: installing makes a script executable
			blobs[strings.TrimPrefix(name, filepath.ToSlash(relative)+"/")] = blob
		}
		return blobs
	}
	copies := committed("HEAD", it.found.path)
	changes, err := git("status", "--porcelain", "--untracked-files=all", "--", it.found.path)
	if err != nil || changes != "" || len(copies) != max(len(it.found.files), 1) {
		return false
	}
	isCopyAt := func(commit string) bool {
		originals := committed(commit, filepath.Join(m.spec.Location, m.spec.Path))
		for name := range m.installed.Files {
			if it.found.files != nil && originals[name] != "" && copies[name] == "" {
				return false // To delete a file is to edit the copy.
			}
		}
		for name, blob := range copies {
			// A command or a subagent is copied to another path.
			if originals[name] != blob && (it.found.files != nil || !slices.Contains(slices.Collect(maps.Values(originals)), blob)) {
				return false
			}
		}
		return true
	}
	if isCopyAt("HEAD") {
		return true
	}
	// Someone may have committed an edit to the source without installing it.
	copied, _ := git("rev-list", "-1", "HEAD", "--", it.found.path)
	return copied != "" && isCopyAt(copied)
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
	found, source := m.items[0].found, filepath.Join(m.spec.Location, m.spec.Path)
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
