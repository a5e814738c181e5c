// Package yamlfile reads the YAML files that people edit. It bounds their
// size and nesting, refuses keys that mean nothing, and words each error as
// "file:line: cause". A BOM, CRLF and UTF-16 are all accepted.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits on one file. Nodes are counted with aliases expanded.
const (
	MaxBytes = 2 << 20
	MaxDepth = 32
	MaxKeys  = 10_000 // in one mapping
	MaxNodes = 400_000
	maxItems = MaxNodes / 2
)

// Error is a fault at a place in a file. Line is 0 if it is not known.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// PastLimit reports whether the file may be valid, but is too much to read.
func (e *Error) PastLimit() bool { return strings.Contains(e.Cause, " than the limit of ") }

// Read returns the bytes of the file at path, if it is within MaxBytes.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &Error{File: path, Cause: "it is not a regular file"}
	case info.Size() > MaxBytes:
		return nil, tooLarge(path)
	}
	return os.ReadFile(path)
}

func tooLarge(name string) error {
	return &Error{File: name, Cause: fmt.Sprintf("it is larger than the limit of %d MiB", MaxBytes>>20)}
}

// Parse returns the root node of the one document in data, or nil if data
// holds only comments and blank lines.
func Parse(name string, data []byte) (*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, tooLarge(name)
	}
	if countItems(data) > maxItems {
		return nil, &Error{File: name, Cause: fmt.Sprintf("it has more than the limit of %d lines and list items", maxItems)}
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(name, data, err)
		}
		node := document.Content[0]
		if node.Tag == "!!null" {
			continue
		}
		if root != nil {
			return nil, &Error{name, document.Line, "a second YAML document starts here; the file must hold one"}
		}
		budget := MaxNodes
		if cause := measure(node, 0, &budget); cause != "" {
			return nil, &Error{File: name, Cause: cause}
		}
		root = node
	}
}

// countItems counts what can start a value, or a key and its value. Values can
// be measured only once all are in memory, at 200 bytes each; this comes first.
func countItems(data []byte) (count int) {
	for _, start := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029", ",", "[", "{", "- ", "? ", "-\t", "?\t"} {
		count += bytes.Count(data, []byte(start))
	}
	return count
}

// explainSyntax first looks for what comes along when YAML is pasted from a
// page, which the parser's own message would not point to.
func explainSyntax(name string, data []byte, err error) error {
	for i, line := range strings.Split(string(data), "\n") {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\u00a0") || strings.Contains(line, ":\u00a0") {
			return &Error{name, i + 1, "a no-break space stands where YAML needs a plain one"}
		}
		if strings.HasPrefix(line, "```") {
			return &Error{name, i + 1, "a Markdown code fence is not YAML; delete the line"}
		}
	}
	return Explain(name, err)
}

// measure returns the limit that node passes, or "".
func measure(node *yaml.Node, depth int, budget *int) string {
	*budget--
	switch {
	case *budget < 0:
		return fmt.Sprintf("it holds more than the limit of %d values", MaxNodes)
	case depth > MaxDepth:
		return fmt.Sprintf("it nests deeper than the limit of %d levels", MaxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*MaxKeys:
		return fmt.Sprintf("a mapping has more than the limit of %d keys", MaxKeys)
	case node.Kind == yaml.AliasNode:
		return measure(node.Alias, depth+1, budget)
	}
	for _, child := range node.Content {
		if cause := measure(child, depth+1, budget); cause != "" {
			return cause
		}
	}
	return ""
}

// Decode fills into from data. A key that into has no field for is an error.
func Decode[T any](name string, data []byte, into *T) error {
	if root, err := Parse(name, data); root == nil {
		return err
	}
	// Only a Decoder can refuse unknown keys, so the bytes are read again.
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	for {
		switch err := decoder.Decode(into); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return Explain(name, err)
		}
	}
}

// rewordings turn the yaml package's messages into ones about the file. The
// first that matches is used.
var rewordings = [][2]string{
	{`^field (.*) not found in type .*`, `unknown key "$1"`},
	{`^mapping key (.*) already defined at line (\d+)`, `the key $1 is also on line $2`},
	{`(?s)^cannot unmarshal .* into \[\].*`, `a list is needed here, such as [a, b]`},
	{`(?s)^cannot unmarshal .* into \*?bool`, `true or false is needed here`},
	{`(?s)^cannot unmarshal .* into \*?(int|float).*`, `a number is needed here`},
	{`(?s)^cannot unmarshal !!(map|seq).* into string`, `a single value is needed here`},
	{`(?s)^cannot unmarshal .*`, `"key: value" lines are needed here`},
	{`^exceeded max depth of (\d+)`, `it nests deeper than the limit of $1 levels`},
	{`^found character that cannot start any token`, `a tab as indentation, or a value that needs quotes`},
	{`^mapping values are not allowed in this context`, `a value with ": " in it needs quotes, or the indentation is off`},
	{`^did not find expected (key|'-' indicator)`, `here or below, the indentation is off or text follows a closing quote`},
	{`^did not find expected ',' or '(.)'`, `a comma or the closing $1 is missing, or a value needs quotes`},
	{`^did not find expected alphabetic or numeric character`, `a value that starts with * or & needs quotes`},
	{`^did not find expected comment or line break`, `a value that starts with > or | needs quotes`},
	{`^(invalid|incomplete).* UTF-8 .*`, `it is not UTF-8 text; save it as UTF-8`},
	{`^control characters are not allowed`, `it has a control character, or is not UTF-8 text`},
}

// countedFromZero matches the messages whose line the yaml package gives as one
// too low: those of its parser, unlike those of its scanner.
const countedFromZero = `^did not find expected (key|node content|'-' indicator|',' or)`

// Explain rewords an error of the yaml package as an *Error in the file name.
func Explain(name string, err error) error {
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	e := &Error{File: name, Cause: strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeError, ok := errors.AsType[*yaml.TypeError](err); ok {
		e.Cause = typeError.Errors[0]
	}
	if _, err := fmt.Sscanf(e.Cause, "line %d:", &e.Line); err == nil {
		_, e.Cause, _ = strings.Cut(e.Cause, ": ")
	}
	if regexp.MustCompile(countedFromZero).MatchString(e.Cause) {
		e.Line++
	}
	for _, r := range rewordings {
		if pattern := regexp.MustCompile(r[0]); pattern.MatchString(e.Cause) {
			e.Cause = pattern.ReplaceAllString(e.Cause, r[1])
			break
		}
	}
	return e
}
