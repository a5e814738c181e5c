package check

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/skill"
)

// An entry is the lines of one top-level key, or a run of comments and blank lines.
type entry []string

var (
	keyPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL_][\pL\pN_.-]*):(?:\s|$)`) })
	blockPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[|>][+-]?$`) })
)

func splitEntries(lines []string) []entry {
	var entries []entry
	var current, gap entry // gap is the comments and blank lines since current's last line
	for _, line := range lines {
		if isBlank(line) || strings.HasPrefix(line, "#") {
			gap = append(gap, line)
			continue
		}
		// A key that has slipped right follows a value that is complete on its line.
		slipped := len(current) == 1 && current.value() != "" && !current.isBlock() && len(indentation(line)) == 1 && startsKnownKey(line[1:])
		if slipped {
			line = line[1:]
		}
		if key, value, _ := strings.Cut(line, ":"); startsKnownKey(line) && !keyPattern().MatchString(line) {
			line = key + ": " + value
		}
		if keyPattern().MatchString(line) {
			entries, current = append(entries, current, gap), entry{line}
		} else {
			current = slices.Concat(current, gap, entry{line})
		}
		gap = nil
	}
	return slices.DeleteFunc(append(entries, current, gap), func(e entry) bool { return len(e) == 0 })
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func startsKnownKey(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && slices.Contains(knownKeys, key)
}

// key returns "" for an entry that has none.
func (e entry) key() string {
	if match := keyPattern().FindStringSubmatch(e[0]); match != nil {
		return match[1]
	}
	return ""
}

// value returns what follows the key on its line.
func (e entry) value() string {
	_, value, _ := strings.Cut(e[0], ":")
	return strings.TrimSpace(value)
}

func (e entry) isBlock() bool { return blockPattern().MatchString(e.value()) }

// reachesMargin reports whether the value's last line has no indentation.
func (e entry) reachesMargin() bool {
	last := e[len(e)-1]
	return e.key() != "" && len(e) > 1 && indentation(last) == "" && !strings.HasPrefix(last, "- ")
}

func (e entry) read() *skill.Document {
	return skill.ParseDocument([]byte(fence + "\n" + strings.Join(e, "\n") + "\n" + fence + "\n"))
}

// repaired returns the first rewriting of a faulty entry that has no problem.
func (e entry) repaired() entry {
	if e.key() == "" || len(e.read().Problems) == 0 {
		return e
	}
	rewritings := []func(entry) entry{entry.escaped, entry.quoted}
	switch {
	case e.isBlock():
		rewritings = []func(entry) entry{entry.escaped, entry.reindented}
	case e.value() == "":
		rewritings = []func(entry) entry{entry.nested, entry.escaped, entry.quotedProse}
	}
	for _, rewrite := range rewritings {
		if fixed := rewrite(e); fixed != nil && len(fixed.read().Problems) == 0 {
			return fixed
		}
	}
	return e
}

// with returns the entry as one line with that value, written as YAML.
func (e entry) with(value string) entry {
	return entry{e.key() + ": " + value + carriageReturn(e[0])}
}

// escaped rewrites text that is valid YAML, and that only Claude Code misreads.
func (e entry) escaped() entry {
	root, err := yamlfile.Parse("", []byte(strings.Join(e, "\n")+"\n"))
	if err != nil || root == nil || len(root.Content) != 2 || root.Content[1].Kind != yaml.ScalarNode || root.Content[1].LineComment != "" {
		return nil
	}
	return e.with(skill.Quote(root.Content[1].Value))
}

// quoted takes the value for the very text that was typed.
func (e entry) quoted() entry {
	text := e.value()
	for _, line := range e[1:] {
		// A comment, a key or a second paragraph may not be part of the text at all.
		mayBeKey := startsKnownKey(strings.TrimSpace(line)) || indentation(line) == "" && strings.Contains(strings.TrimSpace(line)+" ", ": ")
		if isBlank(line) || strings.HasPrefix(line, "#") || mayBeKey {
			return nil
		}
		text = strings.TrimSpace(text + " " + strings.TrimSpace(line))
	}
	if read := e.read(); len(e) == 1 && !read.IsMisread() && strings.HasPrefix(text, `"`) && hasProblem(read, "unquoted-value") {
		return e.with(skill.Quote(read.Text(e.key())))
	}
	if strings.Contains(" "+text, " # ") || strings.ContainsAny(text[:min(1, len(text))], "[{") && e.withoutCarriageReturns().read().IsMisread() {
		return nil // perhaps a comment, or a list with a slip in it
	}
	return e.with(skill.Quote(unwrap(text)))
}

func (e entry) withoutCarriageReturns() entry {
	return strings.Split(strings.ReplaceAll(strings.Join(e, "\n"), "\r", ""), "\n")
}

// isProse reports whether the value can only be text.
func (e entry) isProse() bool { return e.key() == "description" || e.key() == "when_to_use" }

func (e entry) quotedProse() entry {
	if !e.isProse() {
		return nil
	}
	return e.quoted()
}

// unwrap removes quotes that were meant to hold all of the text, as in 'It's here',
// and keeps those of "this" or "that".
func unwrap(text string) string {
	if len(text) < 2 || !strings.ContainsAny(text[:1], `"'`) || text[len(text)-1] != text[0] {
		return text
	}
	mark, inner := text[:1], text[1:len(text)-1]
	before, after, found := strings.Cut(inner, mark)
	closesFirst := found && !strings.HasSuffix(before, " ") && strings.IndexFunc(after, unicode.IsLetter) != 0
	if closesFirst && strings.Contains(after, mark) {
		return text
	}
	return strings.NewReplacer(`\"`, `"`, "''", "'").Replace(inner)
}

// reindented puts every line of a block of text two spaces in.
func (e entry) reindented() entry {
	fixed := slices.Clone(e)
	for i, line := range e[1:] {
		if fixed[i+1] = carriageReturn(line); !isBlank(line) {
			fixed[i+1] = "  " + strings.TrimLeft(line, " \t")
		}
	}
	return fixed
}

// nested repairs a list or a mapping: tabs that indent, and values that need quotes.
func (e entry) nested() entry {
	fixed := slices.Clone(e)
	for i, line := range e[1:] {
		indent := indentation(line)
		inner := entry{line[len(indent):]}
		if !e.isProse() {
			inner = inner.repaired()
		}
		fixed[i+1] = strings.ReplaceAll(indent, "\t", "  ") + inner[0]
	}
	return fixed
}

// SetDescription returns a SKILL.md with another description, and every other line as it was.
func SetDescription(data []byte, description string) ([]byte, error) {
	before := skill.ParseDocument(data)
	front, _ := splitFrontmatter(string(data))
	i := slices.IndexFunc(front.entries, func(e entry) bool { return e.key() == "description" })
	if i >= 0 && !before.IsMisread() {
		// Some YAML readers take a bare word such as "no", or a number, for what is not text.
		plain := front.entries[i].with(description)
		if read := plain.read(); len(read.Problems) > 0 || read.Text("description") != description || !strings.Contains(description, " ") {
			plain = plain.with(skill.Quote(description))
		}
		front.entries[i] = plain
		changed := []byte(front.String())
		after := skill.ParseDocument(changed)
		if after.Text("description") == description && len(after.Fields) == len(before.Fields) && after.Body == before.Body {
			return changed, nil
		}
	}
	return nil, errors.New("the description cannot be replaced without changing something else")
}
