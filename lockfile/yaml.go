package lockfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

const byteOrderMark = "\ufeff"

// decodeText returns data as UTF-8 without a byte order mark.
func decodeText(data []byte) string {
	text, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return strings.TrimLeft(string(text), byteOrderMark)
}

// reader takes values out of the YAML nodes of the file that it names. The
// yaml package's own decoder compares each key of a mapping with every other,
// which is too slow for a large scope.
type reader string

func (r reader) fail(at *yaml.Node, format string, args ...any) error {
	return &yamlfile.Error{File: string(r), Line: at.Line, Cause: fmt.Sprintf(format, args...)}
}

// lookup returns the value of a key in a mapping, or nil.
func lookup(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

// expect refuses a node of another kind. It also refuses anchors and tags,
// because an edit of one value must not change what another means.
func (r reader) expect(node *yaml.Node, kind yaml.Kind, wanted string) error {
	switch {
	case node.Anchor != "" || node.Kind == yaml.AliasNode || node.Style&yaml.TaggedStyle != 0:
		return r.fail(node, "YAML anchors, aliases and tags are not supported here; write the value out")
	case node.Kind != kind && !isNull(node):
		return r.fail(node, "%s needed here", wanted)
	}
	return nil
}

// pairs calls visit with each key and value of a mapping. Null is empty.
func (r reader) pairs(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	lines := make(map[string]int)
	return r.pairsWithRepeats(node, func(key, value *yaml.Node) error {
		// A name copied from a folder on macOS looks the same, but is decomposed.
		key.Value = norm.NFC.String(key.Value)
		if line, ok := lines[key.Value]; ok {
			return r.fail(key, "the key %.100q is also on line %d", key.Value, line)
		}
		lines[key.Value] = key.Line
		return visit(key, value)
	})
}

func (r reader) pairsWithRepeats(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node == nil {
		return nil
	}
	if err := r.expect(node, yaml.MappingNode, `"key: value" lines are`); err != nil {
		return err
	}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if err := r.expect(key, yaml.ScalarNode, "a name is"); err != nil {
			return err
		}
		if err := visit(key, node.Content[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) unknownKey(key *yaml.Node, known ...string) error {
	return r.fail(key, "unknown key %.100q; the keys here are %s", key.Value, strings.Join(known, ", "))
}

// checkFormat checks the version that a file states under key. It comes before
// all else, because a newer format may have keys that this one would call mistakes.
func (r reader) checkFormat(key string, stated *yaml.Node, newest int) error {
	switch version, err := strconv.Atoi(stated.Value); {
	case err != nil || version < 1:
		return r.fail(stated, "%s must be the format's version, such as %d", key, newest)
	case version > newest:
		return fault.New("%s is in format %d, and this skillpm reads up to %d", r, version, newest).Hint("upgrade skillpm")
	}
	return nil
}

// text reads a scalar as it was written, so that 1.10 does not become 1.1.
func (r reader) text(node *yaml.Node, into *string) error {
	if !isNull(node) {
		*into = node.Value
	}
	return r.expect(node, yaml.ScalarNode, "a single value is")
}

func (r reader) flag(node *yaml.Node, into *bool) error {
	if err := r.expect(node, yaml.ScalarNode, "true or false is"); err != nil {
		return err
	}
	if node.Decode(into) != nil {
		return r.fail(node, "true or false is needed here")
	}
	return nil
}

// list reads a sequence of scalars. A lone scalar is a list of one.
func (r reader) list(node *yaml.Node, into *[]string) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode && !isNull(node) {
		items = []*yaml.Node{node}
	} else if err := r.expect(node, yaml.SequenceNode, "a list such as [a, b] is"); err != nil {
		return err
	}
	for _, item := range items {
		var value string
		if err := r.text(item, &value); err != nil {
			return err
		}
		*into = append(*into, value)
	}
	return nil
}

// scalar writes value so that it reads back as the same string wherever it
// stands: as a key or a value, in a block or between brackets.
func scalar(value string) string {
	first, _ := utf8.DecodeRuneInString(value)
	plain := value != "" &&
		(unicode.IsLetter(first) || unicode.IsDigit(first) || strings.ContainsRune("./^~_", first)) &&
		!strings.ContainsAny(value, ` ,?[]{}`) && !strings.HasSuffix(value, ":") &&
		!strings.ContainsFunc(value, isUnprintable) &&
		(&yaml.Node{Kind: yaml.ScalarNode, Value: value}).ShortTag() == "!!str"
	if plain {
		return value
	}
	return strconv.Quote(value) // Go's escapes are a subset of YAML's
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

func flowList(items []string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = scalar(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}
