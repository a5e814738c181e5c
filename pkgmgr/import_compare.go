package pkgmgr

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/skill"
)

// Resemblance is how another tool's copy of a skill compares with its source.
type Resemblance string

// The resemblances.
const (
	Identical Resemblance = "identical" // line endings aside
	Altered   Resemblance = "altered"   // only in the ways in which that tool copies
	Different Resemblance = "different" // edited, or from a state that the source no longer has
	Absent    Resemblance = "absent"    // the tool's lock has it, and the disk does not
)

// A likeness is one state of a source, measured against the copies on disk.
type likeness struct {
	entry lockfile.Entry
	files *skill.Package // its Tree may be closed
	match Resemblance
	// differences holds the files that the installer does not account for, or if
	// there are none, those that it does. distance counts the former.
	differences []string
	distance    int
}

// An installer is another tool, and how its copies differ from their source.
type installer struct {
	name string
	// omits reports whether it leaves out the file at a path.
	omits func(name string) bool
	// rewrites is set if it writes the frontmatter anew, with notes of its own.
	rewrites bool
}

func skillsCLI() installer {
	return installer{name: "npx skills", omits: func(name string) bool {
		return path.Base(name) == "metadata.json" || strings.Contains("/"+name, "/__pypackages__/")
	}}
}

func ghSkill() installer {
	return installer{name: "gh skill", omits: func(string) bool { return false }, rewrites: true}
}

func (tool installer) compare(copies []occupant, files *skill.Package) likeness {
	if len(copies) == 0 {
		return likeness{files: files, match: Absent}
	}
	explained, unexplained := map[string]bool{}, map[string]bool{}
	for _, found := range copies {
		for _, name := range found.files.Differences(files.Sums) {
			switch {
			case found.hasWithLF(name, files.Sums[name]):
			case tool.explains(name, found, files):
				explained[name] = true
			default:
				unexplained[name] = true
			}
		}
	}
	switch {
	case len(unexplained) > 0:
		return likeness{files: files, match: Different, differences: slices.Sorted(maps.Keys(unexplained)), distance: len(unexplained)}
	case len(explained) > 0:
		return likeness{files: files, match: Altered, differences: slices.Sorted(maps.Keys(explained))}
	}
	return likeness{files: files, match: Identical}
}

func (o occupant) hasWithLF(name, sum string) bool {
	if sum == "" || len(o.files[name]) != len(sum) {
		return false // one of them lacks it, or this is not a file
	}
	converted, err := skill.SumWithLF(filepath.Join(o.path, filepath.FromSlash(name)))
	return err == nil && converted == sum
}

// explains reports whether a difference in one file is the tool's doing.
func (tool installer) explains(name string, found occupant, files *skill.Package) bool {
	switch {
	case found.files[name] == "":
		return tool.omits(name)
	case files.Sums[name] == "":
		// They copy what skillpm leaves out, which a tree from the cache no longer lists.
		return strings.HasPrefix(name, "evals/") ||
			slices.ContainsFunc(files.Tree.LeftOut, func(left skill.Omission) bool { return strings.HasPrefix(name+"/", left.Path+"/") })
	case !tool.rewrites || path.Base(name) != skill.DocumentFile:
		return false
	}
	theirs, err := skill.ReadDocument(skill.Dir(found.path), name)
	if err != nil {
		return false
	}
	original, err := files.Tree.ReadFile(name)
	if err != nil {
		return false
	}
	meaning, ok := meaningOf(skill.ParseDocument(original))
	theirMeaning, theirsOK := meaningOf(theirs)
	return ok && theirsOK && bytes.Equal(meaning, theirMeaning)
}

// meaningOf returns what survives gh's rewriting of a SKILL.md, less its notes.
// gh decodes the frontmatter and encodes it again, which sorts the keys and
// drops comments and quoting, and it trims the blank lines before the body.
func meaningOf(document *skill.Document) (meaning []byte, ok bool) {
	fields := map[string]any{}
	for _, field := range document.Fields {
		var value any
		if field.Value.Decode(&value) != nil {
			return nil, false
		}
		fields[field.Key] = value
	}
	metadata, _ := fields["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(key string, _ any) bool { return strings.HasPrefix(key, "github-") || key == "local-path" })
	fields["metadata"] = metadata
	meaning, err := yaml.Marshal(fields)
	return append(meaning, strings.Trim(strings.ReplaceAll(document.Body, "\r\n", "\n"), "\n")...), err == nil
}
