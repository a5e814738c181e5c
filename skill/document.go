package skill

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Document is a SKILL.md, a command or a subagent, as Claude Code reads it.
// That is not quite as YAML says, and Claude Code reports nothing when the two
// part ways, so each such place is listed in Problems.
type Document struct {
	Fields   []Field // the frontmatter, in order; of a key given twice, the last
	Body     string
	BodyLine int // the line on which Body starts
	Problems []Problem
}

// Field is one top-level key of the frontmatter.
type Field struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Problem is a place where a Document does not mean what it appears to.
type Problem struct {
	Code   string // stable, such as "no-closing-fence"
	Line   int
	Cause  string
	Effect Effect
}

// Effect is what a Problem does to the skill.
type Effect int

const (
	// Tolerated means that Claude Code reads it as meant, though it is not YAML.
	Tolerated Effect = iota
	// CutShort means that the skill loads, with less of its text than was meant.
	CutShort
	// Misread means that Claude Code drops or garbles the frontmatter.
	Misread
)

const fence = "---"

// ParseDocument reads a Markdown file with frontmatter. It cannot fail: what
// is wrong with the file is in the result.
func ParseDocument(data []byte) *Document {
	text := string(bytes.TrimPrefix(data, []byte("\ufeff")))
	d := &Document{Body: text, BodyLine: 1}
	if !d.checkEncoding(text) {
		return d
	}
	opening, rest, _ := strings.Cut(text, "\n")
	if strings.TrimRight(opening, " \t\r") != fence {
		if strings.HasPrefix(opening, fence+"\r") {
			d.add("cr-alone", 1, Misread, "its lines end in CR alone, so Claude Code finds no frontmatter")
		} else if lead, _, ok := strings.Cut(text, fence); ok && strings.TrimSpace(lead) == "" {
			d.add("misplaced-fence", lineAt(text, len(lead)), Misread, "the frontmatter must open with --- alone on the first line")
		} else {
			d.add("no-frontmatter", 1, CutShort, "there is no frontmatter, so the first line serves as the description")
		}
		return d
	}
	// Claude Code ends the frontmatter at the next three hyphens, wherever
	// they are.
	front, body, closed := strings.Cut(rest, fence)
	if !closed {
		d.add("no-closing-fence", 1, Misread, "the frontmatter has no closing ---")
		return d
	}
	d.parseFrontmatter(front)
	d.Body, d.BodyLine = body, 1+lineAt(rest, len(front))
	if after, below, _ := strings.Cut(body, "\n"); strings.TrimSpace(after) == "" {
		d.Body, d.BodyLine = below, d.BodyLine+1
	}
	if front != "" && !strings.HasSuffix(front, "\n") {
		d.noteEarlyFence(1+lineAt(rest, len(front)), body)
	}
	return d
}

func (d *Document) checkEncoding(text string) bool {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.Contains(text[:min(len(text), 4)], "\x00") {
		d.add("utf-16", 1, Misread, "the file is UTF-16, and Claude Code reads only UTF-8")
		return false
	}
	if utf8.ValidString(text) {
		return true
	}
	line := 1
	for content := range strings.Lines(text) {
		if !utf8.ValidString(content) {
			break
		}
		line++
	}
	// Bad bytes below the frontmatter garble only themselves.
	effect := Misread
	if parts := strings.SplitN(text, fence, 3); len(parts) == 3 && utf8.ValidString(parts[0]+parts[1]) {
		effect = CutShort
	}
	d.add("not-utf-8", line, effect, "the file is not UTF-8 (perhaps CP949), and Claude Code reads only UTF-8")
	return effect != Misread
}

// noteEarlyFence reports three hyphens inside a value. They shorten that
// value, and what follows them becomes the body.
func (d *Document) noteEarlyFence(line int, rest string) {
	lost, _, _ := strings.Cut(rest, "\n"+fence)
	for content := range strings.Lines(lost) {
		if key, _, ok := strings.Cut(content, ":"); ok && changesBehaviour(key) {
			d.add("fence-in-value", line, Misread, "--- here ends the frontmatter early, so %s is lost", key)
			return
		}
	}
	d.add("fence-in-value", line, CutShort, "--- here ends the frontmatter early, and cuts the value short")
}

func changesBehaviour(key string) bool {
	switch key {
	case "description", "when_to_use", "allowed-tools", "disallowed-tools", "disable-model-invocation", "user-invocable",
		"arguments", "model", "effort", "context", "agent", "background", "paths", "hooks", "shell":
		return true
	}
	return false
}

func (d *Document) add(code string, line int, effect Effect, format string, args ...any) {
	d.Problems = append(d.Problems, Problem{code, line, fmt.Sprintf(format, args...), effect})
}

// lineAt returns the line, from 1, of the byte at offset.
func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}

// IsMisread reports whether Claude Code drops or garbles the frontmatter.
func (d *Document) IsMisread() bool {
	return slices.ContainsFunc(d.Problems, func(p Problem) bool { return p.Effect == Misread })
}

// Field returns the field with the given key. A nil Document has none.
func (d *Document) Field(key string) (Field, bool) {
	if d != nil {
		for _, field := range d.Fields {
			if field.Key == key {
				return field, true
			}
		}
	}
	return Field{}, false
}

// Text returns the value of key if it is a scalar, without space around it.
func (d *Document) Text(key string) string {
	field, _ := d.Field(key)
	return scalar(field.Value)
}

// Description returns what Claude Code takes for the document's description:
// that key, or else the body's first line, without a heading's marks.
func (d *Document) Description() string {
	if description := d.Text("description"); description != "" || d == nil {
		return description
	}
	for line := range strings.Lines(d.Body) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if title := strings.TrimLeft(line, "#"); strings.HasPrefix(title, " ") {
			line = strings.TrimSpace(title)
		}
		if characters := []rune(line); len(characters) > 100 {
			line = string(characters[:97]) + "..."
		}
		return line
	}
	return ""
}

// Bool reports whether Claude Code takes the value of key for true.
func (d *Document) Bool(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(d.Text(key)))
}

// Metadata returns the value of a key under metadata, if it is a scalar.
func (d *Document) Metadata(key string) string {
	if field, ok := d.Field("metadata"); ok && field.Value.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(field.Value.Content); i += 2 {
			if field.Value.Content[i].Value == key {
				return scalar(field.Value.Content[i+1])
			}
		}
	}
	return ""
}

func scalar(node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}
