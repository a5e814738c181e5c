// Package markdown renders a SKILL.md for someone who is deciding whether to
// trust it.
//
// An agent reads what a browser would hide, so the reader is shown it too:
// HTML tags, comments and whatever else Markdown would drop appear as the text
// that they are, and characters that would be invisible are spelled out. An
// image becomes a link, so that nothing is loaded from elsewhere. A sanitiser
// then passes over the result, so a mistake here is not enough to let a
// package's markup into a page.
package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/skillpm/skillpm/internal/term"
)

// Limits on what is rendered. A text that passes one is shown as it is.
const (
	maxBytes    = 128 << 10
	maxCells    = 50_000     // in all tables
	maxLinkScan = 20_000_000 // bytes read in search of the ends of links
	maxDepth    = 64
)

// idPrefix starts the id of each heading, so that none can be the page's own.
const idPrefix = "doc-"

var converter = sync.OnceValue(func() goldmark.Markdown {
	// With no parser for HTML, tags are ordinary text, and are escaped as such.
	// With none for link definitions, which are never displayed, so are they.
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewSetextHeadingParser(), 100),
				util.Prioritized(parser.NewThematicBreakParser(), 200),
				util.Prioritized(parser.NewListParser(), 300),
				util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800),
				util.Prioritized(parser.NewParagraphParser(), 1000),
			),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300),
				util.Prioritized(parser.NewEmphasisParser(), 500),
			),
		)),
		// Strikethrough is left out: it would eat the tildes of "3~5명, 10~20분".
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
	)
})

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	policy := bluemonday.NewPolicy()
	policy.AllowElements("p", "br", "hr", "blockquote", "pre", "code", "em", "strong",
		"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", "h3", "h4", "h5", "h6")
	policy.AllowAttrs("id").Matching(regexp.MustCompile("^"+idPrefix)).OnElements("h3", "h4", "h5", "h6")
	policy.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	policy.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	policy.AllowAttrs("href").OnElements("a")
	policy.AllowURLSchemes(linkSchemes...)
	policy.AllowRelativeURLs(true)
	policy.RequireNoFollowOnFullyQualifiedLinks(true)
	policy.RequireNoReferrerOnFullyQualifiedLinks(true)
	return policy
})

// Render returns safe HTML. For a link to a path within the skill, locate
// returns the address of that file's page, if there is such a file.
func Render(source string, locate func(path string) (address string, found bool)) string {
	visible := []byte(Reveal(source))
	verbatim := "<pre>" + html.EscapeString(string(visible)) + "</pre>"
	if !affordable(visible) {
		return verbatim
	}
	document := converter().Parser().Parse(text.NewReader(visible))
	if !adapt(document, visible, locate) {
		return verbatim
	}
	var rendered bytes.Buffer
	if err := converter().Renderer().Render(&rendered, visible, document); err != nil {
		return verbatim
	}
	// An entity such as &#x202e; has only now become the character that it names.
	return Reveal(sanitiser().SanitizeReader(&rendered).String())
}

// affordable estimates, from above, the two costs that grow with the square of
// a text's length: every row of a table is padded to the width of its heading,
// and every "](" may be read to the end of its line.
func affordable(source []byte) bool {
	if len(source) > maxBytes {
		return false
	}
	var cells, linkScan int64
	for block := range bytes.SplitSeq(source, []byte("\n\n")) {
		columns := 0
		for line := range bytes.Lines(block) {
			columns = max(columns, bytes.Count(line, []byte("|")))
			cells += int64(columns)
			linkScan += int64(bytes.Count(line, []byte("]("))) * int64(len(line))
		}
	}
	return cells <= maxCells && linkScan <= maxLinkScan
}

// Reveal spells out the characters that a browser would hide or obey.
func Reveal(source string) string {
	return term.EscapeLines(strings.ReplaceAll(source, "\r\n", "\n"))
}
