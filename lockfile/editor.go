package lockfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// editor changes YAML by splicing its text. Encoding the nodes again would
// drop blank lines, move comments and change the indentation.
//
// Splices are collected against the original offsets and applied together, so
// any number of them takes one pass.
type editor struct {
	text      string // always ends with a line break
	newline   string
	openEnded bool  // the original did not end with a line break
	lines     []int // the offset of each line, and of the end
	splices   []splice
}

type splice struct {
	start, end int
	text       string
}

// lineBreaks are what the yaml package counts lines by.
const lineBreaks = "\n\r\u0085\u2028\u2029"

func newEditor(text string) *editor {
	e := &editor{text: text, newline: "\n", lines: []int{0}}
	if i := strings.IndexAny(text, "\r\n"); i >= 0 && text[i] == '\r' {
		e.newline = "\r"
		if strings.HasPrefix(text[i:], "\r\n") {
			e.newline = "\r\n"
		}
	}
	if e.openEnded = strings.TrimRight(text, "\r\n") == text; e.openEnded {
		e.text += e.newline
	}
	for i, r := range e.text {
		if strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(e.text[i:], "\r\n") {
			e.lines = append(e.lines, i+utf8.RuneLen(r))
		}
	}
	return e
}

// splice replaces a span with text, whose lines end with "\n".
func (e *editor) splice(start, end int, text string) {
	e.splices = append(e.splices, splice{start, end, strings.ReplaceAll(text, "\n", e.newline)})
}

func (e *editor) result() string {
	slices.SortStableFunc(e.splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	var out strings.Builder
	copied := 0
	for _, s := range e.splices {
		out.WriteString(e.text[copied:max(copied, s.start)])
		out.WriteString(s.text)
		copied = max(copied, s.end)
	}
	out.WriteString(e.text[copied:])
	if e.openEnded {
		return strings.TrimSuffix(out.String(), e.newline)
	}
	return out.String()
}

// line returns the span of the line that holds offset, with its line break.
func (e *editor) line(offset int) (start, end int) {
	next, _ := slices.BinarySearch(e.lines, min(offset+1, len(e.text)))
	return e.lines[next-1], e.lines[next]
}

// start returns the offset of node. Its column counts characters.
func (e *editor) start(node *yaml.Node) int {
	offset := e.lines[min(node.Line, len(e.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(e.text[offset:])
		offset += size
	}
	return offset
}

// end returns the offset just after node, which the yaml package does not give.
func (e *editor) end(node *yaml.Node) int {
	offset := e.start(node)
	if node.Kind != yaml.ScalarNode {
		if len(node.Content) == 0 {
			offset = min(offset+1, len(e.text))
		} else {
			offset = e.end(node.Content[len(node.Content)-1])
		}
		if isFlow(node) {
			offset = min(e.skip(offset, ",")+1, len(e.text))
		}
		return offset
	}
	if node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		return offset + quotedLength(e.text[offset:])
	}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		_, offset = e.line(offset)
	}
	// Without quotes, the text differs from the value only in its white space.
	for word := range strings.FieldsSeq(node.Value) {
		rest := strings.TrimLeftFunc(e.text[offset:], unicode.IsSpace)
		offset = len(e.text) - len(strings.TrimPrefix(rest, word))
	}
	return offset
}

// skip returns the first offset from offset on that is not white space, a
// comment or one of the characters in also.
func (e *editor) skip(offset int, also string) int {
	for {
		offset = len(e.text) - len(strings.TrimLeft(e.text[offset:], " \t"+lineBreaks+also))
		if !strings.HasPrefix(e.text[offset:], "#") {
			return offset
		}
		_, offset = e.line(offset)
	}
}

// commentIndent returns the indentation of the line that holds offset, or -1 if
// it is not a line of comment.
func (e *editor) commentIndent(offset int) int {
	start, end := e.line(offset)
	rest := strings.TrimLeft(e.text[start:end], " \t")
	if !strings.HasPrefix(rest, "#") {
		return -1
	}
	return end - start - len(rest)
}

// quotedLength returns the length of the quoted scalar with which text starts.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

func isFlow(node *yaml.Node) bool { return node != nil && node.Style&yaml.FlowStyle != 0 }

// scalarLike writes value with the quotes that old, which may be nil, has.
func scalarLike(old *yaml.Node, value string) string {
	switch {
	case old == nil:
	case old.Style&yaml.DoubleQuotedStyle != 0:
		return strconv.Quote(value)
	case old.Style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(value, isUnprintable):
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return scalar(value)
}

// replace puts one line of text, or nothing, in the place of a mapping's value.
func (e *editor) replace(value *yaml.Node, text string) {
	start, end := e.start(value), e.end(value)
	if text == "" {
		start = len(strings.TrimRight(e.text[:start], " "))
	} else if strings.HasSuffix(e.text[:start], ":") {
		text = " " + text
	}
	e.splice(start, end, text)
}

// item is a member of a mapping or a sequence.
type item struct {
	first, last *yaml.Node // its key and value, or the element twice
	removed     bool
}

// addition is a new item, and the index of the item that it goes before.
type addition struct {
	before int
	text   string
}

// reshapeBlock removes and adds the lines of a block collection's items. A line
// that is all comment is never removed.
func (e *editor) reshapeBlock(indent int, items []item, additions []addition) {
	for _, it := range items {
		if !it.removed {
			continue
		}
		for at, last := e.start(it.first), e.end(it.last); at < last; {
			start, end := e.line(at)
			if e.commentIndent(at) < 0 {
				e.splice(start, end, "")
			}
			at = end
		}
	}
	for _, added := range additions {
		at := e.gapBefore(added.before, indent, items)
		e.splice(at, at, indented(indent, added.text))
	}
}

// gapBefore returns where lines can go before items[i] without parting any item
// from its comments.
func (e *editor) gapBefore(i, indent int, items []item) int {
	if i > 0 {
		_, at := e.line(e.end(items[i-1].last))
		for at < len(e.text) && e.commentIndent(at) > indent {
			_, at = e.line(at)
		}
		return at
	}
	// Comments above the first key of all are the file's header, and stay on top.
	at, _ := e.line(e.start(items[0].first))
	for indent > 0 && at > 0 && e.commentIndent(at-1) >= 0 {
		at, _ = e.line(at - 1)
	}
	return at
}

func indented(indent int, text string) string {
	margin := strings.Repeat(" ", indent)
	return margin + strings.ReplaceAll(text, "\n", "\n"+margin) + "\n"
}

// reshapeFlow removes items from between a collection's brackets, and adds
// others after the last that stays.
func (e *editor) reshapeFlow(node *yaml.Node, items []item, additions []addition) {
	lastKept := -1
	for i, it := range items {
		if !it.removed {
			lastKept = i
		}
	}
	for i, it := range items {
		if !it.removed {
			continue
		}
		e.splice(e.start(it.first), e.end(it.last), "")
		// Each item takes one comma with it: the one that follows, unless it is
		// at the tail of a collection that goes on being one.
		neighbour := it
		if i > lastKept && lastKept >= 0 {
			neighbour = items[i-1]
		}
		if comma := e.skip(e.end(neighbour.last), ""); strings.HasPrefix(e.text[comma:], ",") {
			rest := e.text[comma+1:]
			if trimmed := strings.TrimLeft(rest, " "); !strings.HasPrefix(trimmed, "#") {
				rest = trimmed
			}
			e.splice(comma, len(e.text)-len(rest), "")
		}
	}
	at, separator := e.start(node)+1, ""
	if lastKept >= 0 && len(additions) > 0 {
		at, separator = e.end(items[lastKept].last), ", "
	}
	for _, added := range additions {
		e.splice(at, at, separator+added.text)
		separator = ", "
	}
}
