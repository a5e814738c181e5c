package skill

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// IsLitter reports whether a file or folder of this name is made by a system
// or an interpreter, and so is nobody's work.
func IsLitter(name string) bool {
	return name == ".DS_Store" || name == "Thumbs.db" || name == "__pycache__"
}

// maxPatterns bounds the work of matching, which is done for every file.
const maxPatterns = 2000

// ignoreRule is one line of a .gitignore, or one entry of exclude.
type ignoreRule struct {
	glob    string // against the path in the skill
	dirOnly bool
	keep    bool
	origin  string
}

// parseIgnore reads patterns in gitignore's syntax that apply under dir, which
// is "" or ends in a slash.
func parseIgnore(origin, dir string, lines []string) []ignoreRule {
	var rules []ignoreRule
	for _, line := range lines {
		line = norm.NFC.String(strings.TrimRight(line, " \r"))
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " " // the trailing space was escaped
		}
		rule := ignoreRule{origin: origin}
		line, rule.keep = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		// To git, braces are plain characters, and "x/**" is what is inside x.
		line = escapeGlob(strings.TrimPrefix(line, "/"), "{}")
		if strings.HasSuffix(line, "/**") {
			line += "/*"
		}
		rule.glob = escapeGlob(dir, "{}[]") + line
		rules = append(rules, rule)
	}
	return rules
}

func escapeGlob(text, special string) string {
	for _, c := range special {
		text = strings.ReplaceAll(text, string(c), `\`+string(c))
	}
	return text
}

// ignoredBy returns the origin of the rule that leaves path out, or "". As in
// git, the last rule that matches decides.
func ignoredBy(rules []ignoreRule, path string, isDir bool) string {
	for i := len(rules) - 1; i >= 0; i-- {
		rule := rules[i]
		if matched, _ := doublestar.Match(rule.glob, path); matched && (isDir || !rule.dirOnly) {
			if rule.keep {
				return ""
			}
			return rule.origin
		}
	}
	return ""
}
