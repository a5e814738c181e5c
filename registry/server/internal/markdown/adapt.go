package markdown

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
)

// maxLanguageBytes is the longest label of a code fence that passes for the
// name of a language, which is not shown.
const maxLanguageBytes = 16

var linkSchemes = []string{"http", "https", "mailto"}

// adapt fits a document into a page. It returns false if it nests too deeply.
func adapt(document ast.Node, source []byte, locate func(string) (string, bool)) bool {
	var nodes []ast.Node // a tree cannot be reshaped while it is walked
	depth := 0
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			depth--
		} else if depth++; depth > maxDepth {
			return ast.WalkStop, nil
		} else {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.Heading:
			node.Level = min(node.Level+2, 6) // the page has the first two levels
			node.SetAttributeString("id", []byte(idPrefix+slug(string(node.Lines().Value(source)))))
		case *ast.Link:
			adaptLink(node, locate)
		case *ast.Image:
			adaptLink(replaceWithLink(node), locate)
		case *ast.FencedCodeBlock:
			showLabel(node, source)
		case *tables.TableRow:
			showExtraCells(node, source)
		}
	}
	return depth == 0
}

func replaceWithLink(image *ast.Image) *ast.Link {
	link := ast.NewLink()
	link.Destination, link.Title = image.Destination, image.Title
	link.AppendChild(link, ast.NewString([]byte("image: ")))
	for child := image.FirstChild(); child != nil; child = image.FirstChild() {
		link.AppendChild(link, child)
	}
	image.Parent().ReplaceChild(image.Parent(), image, link)
	return link
}

// adaptLink writes a link's title after it, and its destination too if a page
// cannot lead there. The sanitiser drops a link with no address, but not its text.
func adaptLink(link *ast.Link, locate func(string) (string, bool)) {
	unseen, address := string(link.Title), resolve(string(link.Destination), locate)
	if address == "" {
		unseen = strings.TrimSpace(string(link.Destination) + " " + unseen)
	}
	link.Destination = []byte(address)
	if unseen != "" {
		link.Parent().InsertAfter(link.Parent(), link, ast.NewString([]byte(" ("+unseen+")")))
	}
}

// resolve returns where a link should lead, or "".
func resolve(destination string, locate func(string) (string, bool)) string {
	address, err := url.Parse(destination)
	switch {
	case err != nil:
		return ""
	case slices.Contains(linkSchemes, address.Scheme):
		return destination
	case address.IsAbs() || address.Host != "":
		return ""
	case address.Path == "":
		return "#" + idPrefix + address.Fragment
	}
	if page, found := locate(path.Clean(address.Path)); found {
		return page
	}
	return ""
}

func showLabel(code *ast.FencedCodeBlock, source []byte) {
	if code.Info != nil && code.Info.Segment.Len() > maxLanguageBytes {
		label := ast.NewParagraph()
		label.AppendChild(label, ast.NewString(code.Info.Value(source)))
		code.Parent().InsertBefore(code.Parent(), code, label)
	}
}

// showExtraCells puts what a row has beyond its table's width in its last cell.
func showExtraCells(row *tables.TableRow, source []byte) {
	last := row.LastChild()
	if last == nil || last.Lines().Len() == 0 {
		return
	}
	rest, _, _ := bytes.Cut(source[last.Lines().At(0).Stop:], []byte("\n"))
	if rest = bytes.TrimRight(rest, "| \t"); len(rest) > 0 {
		last.AppendChild(last, ast.NewString(rest))
	}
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
