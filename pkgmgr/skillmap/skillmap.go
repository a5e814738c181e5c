// Package skillmap keeps a list of a scope's skills and commands in CLAUDE.md.
// It works on bytes and touches no file.
//
// CLAUDE.md is always in the model's context, while the skill listing is cut
// when it outgrows its budget, so a line here keeps a skill in view. The list
// stands between two marker lines, and nothing outside them is ever changed.
package skillmap

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/markdown"
)

const (
	beginMarker = "<!-- skillpm:map:begin -->"
	endMarker   = "<!-- skillpm:map:end -->"

	// maxWhen bounds a line, in characters, since every request pays for it.
	maxWhen = 240
)

// Kind says how an entry is started.
type Kind string

const (
	// Skill is loaded by the model when a request calls for it.
	Skill Kind = "skill"
	// Command is typed by the user, as is a skill that the model may not invoke.
	Command Kind = "command"
)

// Entry is one line of the map.
type Entry struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	When string `json:"when"` // when to use it, in the author's words
}

// Update returns document with a block that lists entries: in place of the
// block that it has, or else appended. With no entries, it adds no block, and
// one that is there keeps only its markers. An error starts with a line
// number, for the caller to put the file's name and a colon before.
func Update(document []byte, entries []Entry) ([]byte, error) {
	start, end, err := Locate(document)
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if first, _, _ := bytes.Cut(document, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		newline = "\r\n"
	}
	block := strings.Join(Render(entries), newline)
	if start < end {
		return slices.Concat(document[:start], []byte(block), document[end:]), nil
	}
	if len(entries) == 0 {
		return document, nil
	}
	var gap string
	switch {
	case len(document) == 0 || bytes.HasSuffix(document, []byte(newline+newline)):
	case bytes.HasSuffix(document, []byte("\n")):
		gap = newline
	default:
		gap = newline + newline
	}
	return slices.Concat(document, []byte(gap+block+newline)), nil
}

// Locate returns the offsets of the block, markers included. They are equal if
// document has none. A marker inside a fenced code block is only an example.
func Locate(document []byte) (start, end int, err error) {
	if bytes.IndexByte(document, 0) >= 0 {
		return 0, 0, fault.New("1: the file is UTF-16 or binary").Hint("save it as UTF-8")
	}
	if bytes.Contains(document, []byte("\r")) && !bytes.Contains(document, []byte("\n")) {
		return 0, 0, fault.New("1: its lines end in CR alone").Hint("save it with LF or CRLF line endings")
	}
	damaged := func(line int, cause string) (int, int, error) {
		return 0, 0, fault.New("%d: %s", line, cause).
			Hint("delete the map's lines, with every skillpm:map marker, and run `skillpm map`")
	}
	var offset, number int
	var begun, fenced int // the lines on which the map and the open code block begin
	var fence string
	for line := range strings.Lines(string(document)) {
		if number++; !utf8.ValidString(line) {
			return 0, 0, fault.New("%d: the file is not UTF-8 text", number).Hint("save it as UTF-8")
		}
		text := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		position := offset + strings.Index(line, text)
		offset += len(line)
		if fence == "" {
			fenced = number
		}
		switch fence = markdown.FenceAfter(fence, text); {
		case fence != "":
		case text == beginMarker && begun > 0:
			return damaged(number, "the map begins a second time")
		case text == beginMarker:
			start, begun = position, number
		case text == endMarker && (begun == 0 || end > 0):
			return damaged(number, "the map ends here but has no beginning")
		case text == endMarker:
			end = position + len(text)
		case strings.HasPrefix(text, "<!-- skillpm:map"):
			return damaged(number, "the map's marker has been edited")
		}
	}
	switch {
	case begun > 0 && end == 0:
		return damaged(begun, "the map begins here but has no end")
	case begun == 0 && fence != "":
		return 0, 0, fault.New("%d: a code block is never closed, so a map below it would be part of it", fenced).
			Hint("close it with %s", fence)
	}
	return start, end, nil
}

// Render returns the lines of the block that lists entries, skills first.
func Render(entries []Entry) []string {
	if len(entries) == 0 {
		return []string{beginMarker, endMarker}
	}
	lines := []string{beginMarker, "## Skills and commands", "", "`skillpm map` writes this list; edits to it are overwritten.", ""}
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name))
	}) {
		name := plain(entry.Name)
		if entry.Kind == Command {
			name = "/" + name
		}
		line := fmt.Sprintf("- `%s`", name)
		if when := shorten(plain(entry.When)); when != "" {
			line += ": " + when
		}
		lines = append(lines, line)
	}
	return append(lines, endMarker)
}

// plain makes a package's text safe for one line of CLAUDE.md. Claude Code
// reads "@path" as an order to import that file, and looks for it again after
// any piece of Markdown, so no "@" is let through.
func plain(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return -1
		case r == '@':
			return '＠'
		case r == '`':
			return '\''
		case r == '<':
			return '‹'
		case r == '>':
			return '›'
		}
		return r
	}, text)), " ")
}

// shorten cuts text to maxWhen characters. Descriptions tend to say what a
// skill does first and when to use it last, so the second part is preferred.
func shorten(text string) string {
	if len([]rune(text)) <= maxWhen {
		return text
	}
	if index := strings.Index(text, ". Use "); index >= 0 {
		return shorten(text[index+len(". "):])
	}
	cut := string([]rune(text)[:maxWhen-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}
