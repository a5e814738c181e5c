package pkgmgr

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/skill"
)

// Resemblance is how another tool's copy of a skill compares with its source.
type Resemblance string

// The resemblances.
const (
	Identical Resemblance = "identical" // line endings aside
	Altered   Resemblance = "altered"   // provably only by the way in which that tool copies
	Different Resemblance = "different" // perhaps edited, or from a state that the source no longer has
	Absent    Resemblance = "absent"    // the tool's lock has it, and the disk does not
)

// A likeness is one state of a source, measured against the copies on disk.
type likeness struct {
	entry lockfile.Entry
	files *skill.Package // its Tree may be closed
	match Resemblance
	// differences holds the files that make it no closer a match.
	differences []string
	// distance counts those that another state of the source might account for.
	distance int
}

// An installer is another tool, and how its copies differ from their source.
type installer struct {
	name string
	// omits reports whether it leaves out the file at a path.
	omits func(name string) bool
	// rewrite, if set, returns what it makes of a SKILL.md, given the notes that it left in the copy.
	rewrite func(original []byte, copied *skill.Document) ([]byte, error)
}

func skillsCLI() installer {
	return installer{name: "npx skills", omits: func(name string) bool {
		return path.Base(name) == "metadata.json" || strings.Contains("/"+name, "/__pypackages__/")
	}}
}

func ghSkill() installer {
	return installer{name: "gh skill", omits: func(string) bool { return false }, rewrite: rewriteAsGH}
}

// compare measures the copies on disk against one state of their source.
func (f *foreigner) compare(files *skill.Package) likeness {
	if len(f.copies) == 0 {
		return likeness{files: files, match: Absent}
	}
	var explained, extra, changed []string
	for _, found := range f.copies {
		for _, name := range found.files.Differences(files.Sums) {
			switch {
			case found.holds(name, files.Sums[name]):
			case f.explains(name, found, files):
				explained = append(explained, name)
			case files.Sums[name] == "" && isLeftOut(name, files.Tree):
				extra = append(extra, name) // no other state would have it either
			default:
				changed = append(changed, name)
			}
		}
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	switch changed = distinct(changed); {
	case len(changed) > 0:
		return likeness{files: files, match: Different, differences: changed, distance: len(changed)}
	case len(extra) > 0:
		return likeness{files: files, match: Different, differences: distinct(extra)}
	case len(explained) > 0:
		return likeness{files: files, match: Altered, differences: distinct(explained)}
	}
	return likeness{files: files, match: Identical}
}

// holds reports whether the occupant's file has that sum, line endings aside.
func (o occupant) holds(name, sum string) bool {
	if sum == "" || len(o.files[name]) != len(sum) {
		return false // one of them lacks it, or this is not a file
	}
	converted, err := skill.SumWithLF(filepath.Join(o.path, filepath.FromSlash(name)))
	return o.files[name] == sum || err == nil && converted == sum
}

// isLeftOut reports whether skillpm would not install the source's file of that
// name. A tree from the cache does not list what it left out.
func isLeftOut(name string, tree *skill.Tree) bool {
	return strings.HasPrefix(name, evalsFolder+"/") ||
		slices.ContainsFunc(tree.LeftOut, func(left skill.Omission) bool { return strings.HasPrefix(name+"/", left.Path+"/") })
}

// explains reports whether a difference in one file is certainly the installer's
// doing. What it explains is replaced without a backup.
func (f *foreigner) explains(name string, found occupant, files *skill.Package) bool {
	switch {
	case found.files[name] == "":
		return f.installer.omits(name)
	case files.Sums[name] == "":
		return found.holds(name, f.evals[name])
	case f.installer.rewrite == nil || path.Base(name) != skill.DocumentFile:
		return false
	}
	copied, copyErr := skill.ReadDocument(skill.Dir(found.path), name)
	original, err := files.Tree.ReadFile(name)
	if cmp.Or(copyErr, err) != nil {
		return false
	}
	expected, err := f.installer.rewrite(original, copied)
	return err == nil && found.holds(name, skill.Sum(bytes.ReplaceAll(expected, []byte("\r\n"), []byte("\n"))))
}

// rewriteAsGH gives the very bytes that gh writes, so that even a comment added
// since counts as an edit. gh decodes the frontmatter, adds its notes to metadata
// and encodes it again, with the same YAML package as this. It drops the blank
// lines before the body, and ends the body with a newline.
func rewriteAsGH(original []byte, copied *skill.Document) ([]byte, error) {
	fields, body := map[string]any{}, string(original)
	rest, opened := strings.CutPrefix(strings.TrimLeft(body, "\r\n"), "---")
	if front, below, closed := strings.Cut(strings.TrimLeft(rest, "\r\n"), "\n---"); opened && closed {
		root, err := yamlfile.Parse(skill.DocumentFile, []byte(front))
		if err == nil && root != nil {
			err = root.Decode(&fields)
		}
		if err != nil {
			return nil, err
		}
		body = strings.TrimLeft(below, "\r\n")
	}
	metadata := map[string]any{}
	if theirs, ok := fields["metadata"].(map[string]any); ok {
		metadata = theirs
	}
	for note := range strings.FieldsSeq("github-owner github-repo github-ref github-sha github-tree-sha github-pinned github-path local-path") {
		delete(metadata, note)
		if value := copied.Metadata(note); value != "" {
			metadata[note] = value
		}
	}
	fields["metadata"] = metadata
	if body != "" && !strings.HasSuffix(body, "\n") {
		body += "\n"
	}
	front, err := yaml.Marshal(fields)
	return fmt.Appendf(nil, "---\n%s---\n%s", front, body), err
}
