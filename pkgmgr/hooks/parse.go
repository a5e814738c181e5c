package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	hooksKey   = "hooks"
	whiteSpace = " \t\r\n"
)

// SyntaxError says where and why Claude Code cannot use a settings file. It
// reads as "LINE: cause", for the caller to put the file's name and a colon before.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Cause) }

func syntaxError(text []byte, offset int, cause string) error {
	return fault.New("%w", &SyntaxError{lineOf(text, offset), cause}).
		Hint("correct that line; until then Claude Code cannot use the file, and skillpm leaves it alone")
}

func lineOf(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

// settingsFile is a settings.json being edited.
type settingsFile struct {
	mark     []byte            // the byte order mark, if any
	encoding encoding.Encoding // of what follows the mark
	text     []byte            // UTF-8; nil if the file should not exist
	root     hujson.Value      // text, parsed; the zero Value if text is blank

	identities map[string]string // by a group's event and text

	empty map[string]string // as in Note
	blank *string
}

func open(settings []byte, note Note) (*settingsFile, error) {
	file := &settingsFile{encoding: encoding.Nop, identities: make(map[string]string), empty: maps.Clone(note.Empty), blank: note.Blank}
	text := settings
	switch {
	case bytes.HasPrefix(settings, []byte("\xef\xbb\xbf")):
		file.mark, text = settings[:3], settings[3:]
	case bytes.HasPrefix(settings, []byte("\xff\xfe")):
		// Windows PowerShell writes this, and Claude Code reads it.
		file.mark, file.encoding = settings[:2], unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
		var err error
		if file.text, err = file.encoding.NewDecoder().Bytes(settings[2:]); err != nil {
			return nil, err
		}
		if again, err := file.bytes(); err != nil || !bytes.Equal(again, settings) {
			return nil, syntaxError(nil, 0, "the file is damaged UTF-16; save it as UTF-8")
		}
		text = file.text
	}
	if err := file.parse(text); err != nil {
		return nil, err
	}
	if err := file.expect('{'); err != nil {
		return nil, err
	}
	return file, file.expect('{', hooksKey)
}

func (f *settingsFile) bytes() ([]byte, error) {
	if f.text == nil {
		return nil, nil
	}
	encoded, err := f.encoding.NewEncoder().Bytes(f.text)
	return append(append([]byte{}, f.mark...), encoded...), err
}

// parse makes text the file's content. Claude Code takes strict JSON only, so
// encoding/json is the judge, which also bounds the nesting; hujson supplies
// the offsets.
func (f *settingsFile) parse(text []byte) (err error) {
	f.text, f.root = text, hujson.Value{}
	if len(bytes.Trim(text, whiteSpace)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		offset := max(int(syntax.Offset)-1, 0)
		before := bytes.TrimRight(text[:offset], whiteSpace)
		switch found := text[offset]; {
		case bytes.IndexByte(text, 0) >= 0:
			return syntaxError(text, 0, "the file is not UTF-8 text")
		case found == '/':
			return syntaxError(text, offset, "JSON allows no comments")
		case (found == '}' || found == ']') && bytes.HasSuffix(before, []byte(",")):
			return syntaxError(text, len(before), "JSON allows no comma after the last item")
		case bytes.HasPrefix(text[offset:], []byte("<<<<<<<")):
			return syntaxError(text, offset, "a git merge conflict is not resolved")
		}
		return syntaxError(text, offset, syntax.Error())
	}
	f.root, err = hujson.Parse(text)
	return err
}

// expect checks that the value at path, if there is one, is of the given kind.
func (f *settingsFile) expect(kind hujson.Kind, path ...string) error {
	value := f.at(path...)
	if value == nil || value.Value.Kind() == kind {
		return nil
	}
	subject, shape := "the file", "an object, {…}"
	if len(path) > 0 {
		subject = fmt.Sprintf("%q", path[len(path)-1])
	}
	if kind == '[' {
		shape = "a list, […]"
	}
	return syntaxError(f.text, value.StartOffset, subject+" must be "+shape)
}

// at returns the value that the keys in path lead to, or nil.
func (f *settingsFile) at(path ...string) *hujson.Value {
	if f.root.Value == nil {
		return nil
	}
	value := &f.root
	for _, key := range path {
		members := items(value)
		index := lastIndex(members, key)
		if index < 0 {
			return nil
		}
		value = members[index].value
	}
	return value
}

// events returns the keys under "hooks", sorted and once each.
func (f *settingsFile) events() []string {
	var events []string
	for _, event := range items(f.at(hooksKey)) {
		events = append(events, event.key)
	}
	slices.Sort(events)
	return slices.Compact(events)
}

// item is a member of an object, with its key, or an element of a list.
type item struct {
	key        string
	value      *hujson.Value
	before     []byte // the white space that leads it
	start, end int
}

func items(container *hujson.Value) []item {
	if container == nil {
		return nil
	}
	var list []item
	switch value := container.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			name, member := value.Members[i].Name, &value.Members[i].Value
			list = append(list, item{name.Value.(hujson.Literal).String(), member, name.BeforeExtra, name.StartOffset, member.EndOffset})
		}
	case *hujson.Array:
		for i := range value.Elements {
			element := &value.Elements[i]
			list = append(list, item{"", element, element.BeforeExtra, element.StartOffset, element.EndOffset})
		}
	}
	return list
}

// lastIndex finds a key as JavaScript does: of two, the last counts.
func lastIndex(members []item, key string) int {
	for i, member := range slices.Backward(members) {
		if member.key == key {
			return i
		}
	}
	return -1
}
