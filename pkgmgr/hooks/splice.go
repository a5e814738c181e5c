package hooks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// find returns the index of the last copy of group in its event's list, or -1.
func (f *settingsFile) find(group Group) int {
	id := group.identity()
	for i, found := range slices.Backward(items(f.at(hooksKey, group.Event))) {
		if id != "" && f.identify(Group{group.Event, f.text[found.start:found.end]}) == id {
			return i
		}
	}
	return -1
}

// identify decodes each of the file's groups once, however often find passes it.
func (f *settingsFile) identify(group Group) string {
	key := group.Event + string(group.Value)
	id, known := f.identities[key]
	if !known {
		id = group.identity()
		f.identities[key] = id
	}
	return id
}

// add appends group to its event's list, creating whatever leads to that.
func (f *settingsFile) add(group Group) error {
	if err := f.expect('[', hooksKey, group.Event); err != nil {
		return err
	}
	event := hujson.String(group.Event)
	list := fmt.Appendf(nil, "[%s]", group.Value)
	switch {
	case f.at(hooksKey, group.Event) != nil:
		return f.append([]string{hooksKey, group.Event}, nil, group.Value)
	case f.at(hooksKey) != nil:
		return f.append([]string{hooksKey}, event, list)
	case f.at() != nil:
		return f.append(nil, hujson.String(hooksKey), fmt.Appendf(nil, "{%s:%s}", []byte(event), list))
	}
	f.blank = nil
	if f.text != nil {
		f.blank = new(string(f.text))
	}
	if err := f.parse([]byte("{}" + f.newline())); err != nil {
		return err
	}
	err := f.add(group)
	f.empty = nil // that object was not the user's
	return err
}

// append adds a last item to the object or list at path, laid out as the item
// before it is. The key is nil for a list.
func (f *settingsFile) append(path []string, key hujson.Literal, value []byte) error {
	container := f.at(path...)
	siblings := items(container)
	start, end := container.StartOffset+1, container.EndOffset-1
	var opening, lead, closing string
	if len(siblings) > 0 {
		last := siblings[len(siblings)-1]
		start, end = last.end, last.end
		opening, lead = ",", f.lead(last)
	} else {
		if f.empty == nil {
			f.empty = make(map[string]string)
		}
		f.empty[strings.Join(path, "/")] = string(f.text[start:end])
		if top := items(&f.root); len(top) == 0 || bytes.Contains(top[0].before, []byte("\n")) {
			line := f.text[bytes.LastIndexByte(f.text[:start], '\n')+1:]
			closing = f.newline() + string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
			lead = closing + f.indentStep()
		}
	}
	text, err := f.layOut(value, lead)
	if err != nil {
		return err
	}
	if key != nil {
		colon := ":"
		if lead != "" {
			colon = ": "
		}
		text = string(key) + colon + text
	}
	return f.splice(start, end, opening+lead+text+closing)
}

// replace puts group in the place of the element at index in its event's list.
func (f *settingsFile) replace(group Group, index int) error {
	old := items(f.at(hooksKey, group.Event))[index]
	text, err := f.layOut(group.Value, f.lead(old))
	if err != nil {
		return err
	}
	return f.splice(old.start, old.end, text)
}

// remove undoes append for the item at index in the object or list at path. If
// that is the only item, the container goes too, unless the user had it empty.
func (f *settingsFile) remove(path []string, index int) error {
	container := f.at(path...)
	siblings := items(container)
	switch {
	case index > 0:
		return f.splice(siblings[index-1].end, siblings[index].end, "")
	case len(siblings) > 1:
		return f.splice(siblings[0].start, siblings[1].start, "")
	}
	name := strings.Join(path, "/")
	if inside, ok := f.empty[name]; ok {
		delete(f.empty, name)
		return f.splice(container.StartOffset+1, container.EndOffset-1, inside)
	}
	if len(path) == 0 {
		if f.blank == nil {
			return f.parse(nil)
		}
		return f.parse([]byte(*f.blank))
	}
	parent, key := path[:len(path)-1], path[len(path)-1]
	members := items(f.at(parent...))
	index = lastIndex(members, key)
	if lastIndex(members[:index], key) >= 0 {
		// Pruning would bring an earlier member of the same name to life.
		return f.splice(container.StartOffset+1, container.EndOffset-1, "")
	}
	return f.remove(parent, index)
}

func (f *settingsFile) splice(start, end int, text string) error {
	return f.parse(slices.Concat(f.text[:start], []byte(text), f.text[end:]))
}

// lead returns the white space that puts an item in line with sibling.
func (f *settingsFile) lead(sibling item) string {
	if newline := bytes.LastIndexByte(sibling.before, '\n'); newline >= 0 {
		return f.newline() + string(sibling.before[newline+1:])
	}
	return string(sibling.before)
}

// layOut formats a value that follows lead: indented if it starts a line, and
// otherwise on one line.
func (f *settingsFile) layOut(value []byte, lead string) (string, error) {
	var out bytes.Buffer
	_, indent, startsLine := strings.Cut(lead, "\n")
	if !startsLine {
		err := json.Compact(&out, value)
		return out.String(), err
	}
	err := json.Indent(&out, bytes.TrimSpace(value), indent, f.indentStep())
	return strings.ReplaceAll(out.String(), "\n", f.newline()), err
}

func (f *settingsFile) newline() string {
	if bytes.Contains(f.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// indentStep returns the indentation of the file's first key, or else the two
// spaces that Claude Code writes.
func (f *settingsFile) indentStep() string {
	if top := items(&f.root); len(top) > 0 {
		if _, indent, _ := strings.Cut(f.lead(top[0]), "\n"); indent != "" {
			return indent
		}
	}
	return "  "
}
