// Package claudeai knows what claude.ai accepts as an upload, and converts a
// skill written for Claude Code into it.
//
// [Check] lists the upload rules that a skill breaks as it stands. [Convert]
// mends those that can be mended without changing what the skill means, says
// what it changed and what will not work there, and refuses the rest.
//
// The frontmatter's keys are documented by Anthropic. The other rules come from
// users' reports of refused uploads.
package claudeai

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillpm/skillpm/skill"
)

// The limits of an upload.
const (
	MaxFiles         = 200
	MaxBytes         = 30_000_000
	MaxDescription   = 1024 // characters
	maxCompatibility = 500
)

const pluginFile = ".claude-plugin/plugin.json"

// Violation is one way in which a skill breaks an upload rule.
type Violation struct {
	Code   string `json:"code"` // stable, such as "reserved-name"
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Cause  string `json:"cause"` // the rule, and what breaks it
	Remedy string `json:"remedy"`
	// Converted is true if Convert mends it, and false if Convert refuses.
	Converted bool `json:"converted"`
}

// A breach is what a rule found: a place, and the value that offends.
type breach struct {
	file string
	line int
	what string
}

type rule struct {
	code   string
	demand string // completes "claude.ai …"
	remedy string // empty if Convert mends it
	find   func(p *skill.Package, name string) []breach
}

func rules() []rule {
	const rename = "give it another name with --as NAME"
	const leaveOut = "in a copy of the skill, list it under `exclude` in " + skill.ManifestFile
	const trim = "in a copy of the skill, list what it can do without under `exclude` in " + skill.ManifestFile
	return []rule{
		{"no-skill", "takes only skills", "install it in the project or the personal scope",
			func(p *skill.Package, _ string) []breach {
				return when(p.Document == nil, "this package has no "+skill.DocumentFile)
			}},
		{"name", "takes names of up to 64 of a-z, 0-9 and single inner hyphens", rename,
			func(_ *skill.Package, name string) []breach {
				return when(skill.ValidateName(name) != nil, fmt.Sprintf("the name is %q", name))
			}},
		{"reserved-name", `reserves names that contain "claude" or "anthropic"`, rename,
			func(_ *skill.Package, name string) []breach {
				return when(strings.Contains(name, "claude") || strings.Contains(name, "anthropic"), fmt.Sprintf("the name is %q", name))
			}},
		{"file-count", fmt.Sprintf("takes at most %d files", MaxFiles), trim,
			func(p *skill.Package, _ string) []breach {
				count := len(uploaded(p.Tree).Files)
				return when(count > MaxFiles, fmt.Sprintf("there are %d", count))
			}},
		{"size", "takes at most 30 MB", trim,
			func(p *skill.Package, _ string) []breach {
				return when(p.Size > MaxBytes, fmt.Sprintf("the files come to %d bytes", p.Size))
			}},
		{"file-name", "takes only ASCII in file names", "in a copy of the skill, rename it using A-Z, a-z, 0-9, dots, hyphens and underscores",
			files(func(name string) bool { return utf8.RuneCountInString(name) != len(name) })},
		{"second-skill", "takes only one " + skill.DocumentFile, leaveOut,
			files(func(name string) bool {
				return name != skill.DocumentFile && strings.EqualFold(path.Base(name), skill.DocumentFile)
			})},
		{"nested-zip", "takes no zip inside the upload", "in a copy of the skill, unpack it, or list it under `exclude` in " + skill.ManifestFile,
			files(func(name string) bool { return hasExtension(name, ".zip", ".skill") })},

		{"plugin", "takes no plugin manifest", "", files(isPluginFile)},
		{"yaml", "needs frontmatter that is valid YAML", "",
			func(p *skill.Package, _ string) (found []breach) {
				for _, problem := range document(p).Problems {
					if problem.Effect == skill.Tolerated {
						found = append(found, breach{skill.DocumentFile, problem.Line, problem.Cause})
					}
				}
				return found
			}},
		{"key", "takes only the keys " + strings.Join(acceptedKeys(), ", "), "",
			fields(func(field skill.Field) bool { return !slices.Contains(acceptedKeys(), field.Key) }, "there is also %s")},
		{"name-mismatch", "needs the name in the frontmatter", "",
			func(p *skill.Package, name string) []breach {
				return when(p.Document != nil && p.Document.Text("name") != name, fmt.Sprintf("it does not say %q", name))
			}},
		{"no-description", "needs a description", "",
			func(p *skill.Package, _ string) []breach {
				return when(p.Document != nil && p.Document.Text("description") == "", "there is none")
			}},
		{"description-length", fmt.Sprintf("takes a description of at most %d characters", MaxDescription), "",
			fields(longerThan("description", MaxDescription), "this %s is longer")},
		{"compatibility-length", fmt.Sprintf("takes a compatibility of at most %d characters", maxCompatibility), "",
			fields(longerThan("compatibility", maxCompatibility), "this %s is longer")},
		{"angle-brackets", "takes no < or > in the description", "",
			fields(func(field skill.Field) bool {
				return field.Key == "description" && strings.ContainsAny(field.Value.Value, "<>")
			}, "this %s has one")},
	}
}

// Check returns the rules that the package would break if it were zipped as it
// is and uploaded under name. Those that Convert refuses come first.
func Check(p *skill.Package, name string) []Violation {
	var violations []Violation
	for _, rule := range rules() {
		for _, found := range rule.find(p, name) {
			violation := Violation{
				Code: rule.code, File: found.file, Line: found.line, Remedy: rule.remedy, Converted: rule.remedy == "",
				Cause: fmt.Sprintf("claude.ai %s, and %s", rule.demand, found.what),
			}
			if violation.Converted {
				violation.Remedy = "`skillpm install --scope claude-ai` converts this"
			}
			violations = append(violations, violation)
		}
	}
	return violations
}

func acceptedKeys() []string {
	return []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
}

func when(broken bool, what string) []breach {
	if !broken {
		return nil
	}
	return []breach{{what: what}}
}

func files(offends func(name string) bool) func(*skill.Package, string) []breach {
	return func(p *skill.Package, _ string) (found []breach) {
		for _, file := range p.Tree.Files {
			if offends(file.Path) {
				found = append(found, breach{file: file.Path, what: "the skill has " + file.Path})
			}
		}
		return found
	}
}

func fields(offends func(skill.Field) bool, format string) func(*skill.Package, string) []breach {
	return func(p *skill.Package, _ string) (found []breach) {
		for _, field := range document(p).Fields {
			if offends(field) {
				found = append(found, breach{skill.DocumentFile, field.Line, fmt.Sprintf(format, field.Key)})
			}
		}
		return found
	}
}

func longerThan(key string, limit int) func(skill.Field) bool {
	return func(field skill.Field) bool {
		return field.Key == key && utf8.RuneCountInString(strings.TrimSpace(field.Value.Value)) > limit
	}
}

func document(p *skill.Package) *skill.Document {
	if p.Document == nil {
		return &skill.Document{}
	}
	return p.Document
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func isPluginFile(name string) bool {
	return strings.HasSuffix("/"+strings.ToLower(name), "/"+pluginFile)
}

// uploaded returns tree without the files that Convert leaves out.
func uploaded(tree *skill.Tree) *skill.Tree {
	kept := *tree
	kept.Files = slices.DeleteFunc(slices.Clone(tree.Files), func(file skill.File) bool { return isPluginFile(file.Path) })
	return &kept
}
