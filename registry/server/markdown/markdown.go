// Package markdown renders a SKILL.md for someone who is deciding whether to
// trust it.
//
// An agent reads what a browser would hide, so the reader is shown it too:
// HTML tags and comments appear as the text that they are, and characters that
// would be invisible are spelled out. An image becomes a link, so that nothing
// is loaded from elsewhere. A sanitiser then passes over the result, so a
// mistake here is not enough to let a package's markup into a page.
package markdown

import (
	"bytes"
	"html"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/skillpm/skillpm/internal/term"
)

// maxRendered is the most that is parsed; some Markdown takes quadratic time.
// A longer text is shown as it is.
const maxRendered = 128 << 10

// IDPrefix starts the id of each heading, so that none can be the page's own.
const IDPrefix = "doc-"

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
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough,
		),
	)
})

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	policy := bluemonday.NewPolicy()
	policy.AllowElements("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "del",
		"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td", "h3", "h4", "h5", "h6")
	policy.AllowAttrs("id").Matching(regexp.MustCompile("^"+IDPrefix)).OnElements("h3", "h4", "h5", "h6")
	policy.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	policy.AllowAttrs("align").Matching(bluemonday.CellAlign).OnElements("th", "td")
	policy.AllowAttrs("href").OnElements("a")
	policy.AllowURLSchemes("http", "https", "mailto")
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
	if len(visible) > maxRendered {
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

// Reveal spells out the characters that a browser would hide or obey.
func Reveal(source string) string {
	return term.EscapeLines(strings.ReplaceAll(source, "\r\n", "\n"))
}

// maxDepth is the deepest nesting that is rendered.
const maxDepth = 64

// adapt fits a document into a page. It returns false if that cannot be done.
func adapt(document ast.Node, source []byte, locate func(string) (string, bool)) bool {
	var images []*ast.Image
	depth := 0
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			depth--
			return ast.WalkContinue, nil
		}
		if depth++; depth > maxDepth {
			return ast.WalkStop, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			node.Level = min(node.Level+2, 6) // the page has the first two levels
			node.SetAttributeString("id", []byte(IDPrefix+slug(string(node.Lines().Value(source)))))
		case *ast.Link:
			node.Destination = resolve(node.Destination, locate)
		case *ast.Image:
			images = append(images, node)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = resolve(image.Destination, locate)
		link.AppendChild(link, ast.NewString([]byte("image: ")))
		for child := image.FirstChild(); child != nil; child = image.FirstChild() {
			link.AppendChild(link, child)
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
	return depth == 0
}

// resolve returns where a link should lead. With no address, the sanitiser
// leaves the link's text alone.
func resolve(destination []byte, locate func(string) (string, bool)) []byte {
	address, err := url.Parse(string(destination))
	switch {
	case err != nil:
		return nil
	case address.IsAbs():
		return destination
	case address.Host == "" && address.Path == "":
		return []byte("#" + IDPrefix + address.Fragment)
	}
	if page, found := locate(path.Clean(address.Path)); found && address.Host == "" {
		return []byte(page)
	}
	return nil
}

// slug makes a heading's anchor as GitHub does, where authors try their links.
func slug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimSpace(heading))
}
