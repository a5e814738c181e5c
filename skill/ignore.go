package skill

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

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
		for strings.Contains(line, "***") {
			line = strings.ReplaceAll(line, "***", "**")
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside the folder, not the folder
		}
		rule.glob = bytewise(gitToGlob().Replace(strings.ReplaceAll(dir, "[", `\[`) + strings.TrimPrefix(line, "/")))
		rules = append(rules, rule)
	}
	return rules
}

// GarbledIgnore returns the first line of a .gitignore that cannot match what its
// author meant, or 0: one in another encoding, as PowerShell's >> appends, or
// several that only CR separates.
func GarbledIgnore(data []byte) (line int) {
	text := decodeText(data)
	if !strings.Contains(text, "\n") && strings.Contains(strings.TrimRight(text, "\r"), "\r") {
		return 1
	}
	for content := range strings.Lines(text) {
		if line++; strings.Contains(content, "\x00") || content[0] != '#' && !utf8.ValidString(content) {
			return line
		}
	}
	return 0
}

// gitToGlob respells what git's patterns and doublestar's disagree on: braces
// are plain, no class matches a slash, and classes have names.
var gitToGlob = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		`\\`, `\\`, `\[`, `\[`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`,
		`[]`, `[\]`, `[!]`, `[!/\]`, `[!-`, `[!/\-`, `[!`, `[!/`, `[^]`, `[!/\]`, `[^-`, `[!/\-`, `[^`, `[!/`,
		`[:digit:]`, `0-9`, `[:lower:]`, `a-z`, `[:upper:]`, `A-Z`, `[:alpha:]`, `a-zA-Z`, `[:alnum:]`, `a-zA-Z0-9`,
		`[:xdigit:]`, `a-fA-F0-9`, `[:space:]`, ` `, `[:blank:]`, ` `,
	)
})

// bytewise makes each byte a character, since to git "?" is one byte.
func bytewise(text string) string {
	characters := make([]rune, len(text))
	for i := range len(text) {
		characters[i] = rune(text[i])
	}
	return string(characters)
}

// ignoredBy returns the origin of the rule that leaves path out, or "". As in
// git, the last rule that matches decides.
func ignoredBy(rules []ignoreRule, path string, isDir bool) string {
	if len(rules) == 0 {
		return ""
	}
	path = bytewise(path)
	for _, rule := range slices.Backward(rules) {
		if matched, _ := doublestar.Match(rule.glob, path); matched && (isDir || !rule.dirOnly) {
			if rule.keep {
				return ""
			}
			return rule.origin
		}
	}
	return ""
}
