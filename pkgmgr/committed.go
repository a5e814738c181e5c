package pkgmgr

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// isCommittedCopy reports whether an item is an untouched copy of its local
// source, as the project has committed both. The lock has no hash of a local
// folder, so in a fresh clone whose source has since been edited, only git
// can tell that the copy holds nobody's work.
func (p *planner) isCommittedCopy(ctx context.Context, m *member, it item) bool {
	if m == nil || !m.pinned || !m.entry.Local || it.found.files == nil || p.scope.Kind != scope.Project {
		return false
	}
	git := func(args ...string) (string, error) {
		return askGit(ctx, p.scope.Root, append([]string{"--literal-pathspecs"}, args...)...)
	}
	committed := func(commit, dir string) (files []string) {
		relative, err := filepath.Rel(p.scope.Root, dir)
		if err != nil {
			return nil
		}
		listing, _ := git("ls-tree", "-r", "-z", "--full-tree", commit+":./"+filepath.ToSlash(relative))
		for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
			files = append(files, withoutMode(line))
		}
		return files
	}
	copies := committed("HEAD", it.found.path)
	changes, err := git("status", "--porcelain", "--untracked-files=all", "--", it.found.path)
	if err != nil || changes != "" || len(copies) != len(it.found.files) {
		return false
	}
	isCopyAt := func(commit string) bool {
		originals := committed(commit, filepath.Join(m.spec.Location, m.spec.Path))
		return !slices.ContainsFunc(copies, func(file string) bool { return !slices.Contains(originals, file) })
	}
	if isCopyAt("HEAD") {
		return true
	}
	// Someone may have committed an edit to the source without installing it.
	copied, _ := git("rev-list", "-1", "HEAD", "--", it.found.path)
	return copied != "" && isCopyAt(copied)
}

// withoutMode keeps the blob and the path of a line of ls-tree, since
// installing makes a script executable.
func withoutMode(line string) string {
	_, rest, _ := strings.Cut(line, " ")
	return rest
}

// unconvertedCopy returns a local skill's installed copy, if its source differs
// from that only by the CRLF that autocrlf gives a checkout. The copy, which
// git leaves alone, then has the bytes that every other clone has.
func (s *site) unconvertedCopy(ctx context.Context, original *skill.Package) *skill.Tree {
	m := s.member
	if !m.entry.Local || s.scope.Kind != scope.Project || len(m.items) == 0 {
		return nil
	}
	found := m.items[0].found
	source := occupant{path: filepath.Join(m.spec.Location, m.spec.Path), files: original.Sums}
	if found.files == nil || found.content == original.Content || !source.isWithLF(found.content, found.files) {
		return nil
	}
	if converts, _ := askGit(ctx, source.path, "config", "--type=bool", "core.autocrlf"); converts != "true" {
		return nil
	}
	return found.tree(m.name)
}
