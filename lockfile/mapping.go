package lockfile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// mapping collects the changes to one YAML mapping, which need not be in the
// text yet. Keys come and go when finish is called.
type mapping struct {
	// Where new keys go: in order, if keepSorted is set and people have kept the
	// others so; else before the key addBefore; else last.
	keepSorted bool
	addBefore  string

	editor  *editor
	parent  *mapping   // nil for the root
	name    string     // its key in parent
	node    *yaml.Node // nil or null if there is no mapping yet
	items   []item
	index   map[string]int
	pending []pair
}

// pair is a new key, and the text that follows its colon.
type pair struct{ key, rest string }

func (e *editor) mapping(parent *mapping, node *yaml.Node) *mapping {
	m := &mapping{editor: e, parent: parent, node: node, index: map[string]int{}}
	for i := 0; node != nil && i < len(node.Content); i += 2 {
		m.index[node.Content[i].Value] = len(m.items)
		m.items = append(m.items, item{first: node.Content[i], last: node.Content[i+1]})
	}
	return m
}

// value returns the value that key had in the text, or nil.
func (m *mapping) value(key string) *yaml.Node {
	if i, ok := m.index[key]; ok {
		return m.items[i].last
	}
	return nil
}

// child returns the mapping under key. It must be finished before m.
func (m *mapping) child(key string) *mapping {
	child := m.editor.mapping(m, m.value(key))
	child.name = key
	return child
}

func (m *mapping) remove(key string) {
	if i, ok := m.index[key]; ok {
		m.items[i].removed = true
	}
}

// set gives key a value that is already written as one line of YAML.
func (m *mapping) set(key, written string) {
	if old := m.value(key); old != nil {
		m.editor.replace(old, written)
	} else {
		m.pending = append(m.pending, pair{key, " " + written})
	}
}

// setText gives key a string, or removes the key if value is empty.
func (m *mapping) setText(key, value string) {
	if value == "" {
		m.remove(key)
	} else {
		m.set(key, scalarLike(m.value(key), value))
	}
}

// setList gives key a list, or removes the key if there are no values. Items
// that stay are not touched.
func (m *mapping) setList(key string, values []string) {
	old := m.value(key)
	if len(values) == 0 {
		m.remove(key)
		return
	}
	if old == nil || old.Kind != yaml.SequenceNode {
		m.set(key, flowList(values))
		return
	}
	var (
		items     []item
		additions []addition
		dash      = "- "
	)
	if isFlow(old) {
		dash = ""
	}
	for _, element := range old.Content {
		// Between brackets, new items can only go last.
		i := slices.Index(values, element.Value)
		stays := i == 0 || i > 0 && !isFlow(old)
		if stays {
			for _, value := range values[:i] {
				additions = append(additions, addition{len(items), dash + scalarLike(element, value)})
			}
			values = values[i+1:]
		}
		items = append(items, item{first: element, last: element, removed: !stays})
	}
	for _, value := range values {
		additions = append(additions, addition{len(items), dash + scalar(value)})
	}
	m.editor.reshape(old, items, additions)
}

func (e *editor) reshape(node *yaml.Node, items []item, additions []addition) {
	if isFlow(node) {
		e.reshapeFlow(node, items, additions)
	} else {
		e.reshapeBlock(node.Column-1, items, additions)
	}
}

func (m *mapping) finish() {
	sorted := m.keepSorted && slices.IsSortedFunc(m.items, func(a, b item) int { return strings.Compare(a.first.Value, b.first.Value) })
	var additions []addition
	for _, added := range m.pending {
		before := len(m.items)
		if sorted {
			before, _ = slices.BinarySearchFunc(m.items, added.key, func(it item, key string) int { return strings.Compare(it.first.Value, key) })
		} else if i, ok := m.index[m.addBefore]; ok {
			before = i
		}
		additions = append(additions, addition{before, scalar(added.key) + ":" + added.rest})
	}
	if len(m.items) > 0 || m.parent == nil && m.node != nil {
		m.editor.reshape(m.node, m.items, additions)
	} else if len(additions) > 0 {
		m.create(additions)
	}
}

// create writes a mapping that had no keys, as a block wherever one can stand.
func (m *mapping) create(additions []addition) {
	const step = 2
	e := m.editor
	lines := make([]string, len(additions))
	for i, added := range additions {
		lines[i] = added.text
	}
	block := strings.Join(lines, "\n")
	switch {
	case m.parent == nil:
		e.splice(len(e.text), len(e.text), block+"\n")
	case isFlow(m.parent.node):
		m.parent.set(m.name, "{"+strings.Join(lines, ", ")+"}")
	case m.node == nil:
		m.parent.pending = append(m.parent.pending, pair{m.name, "\n" + strings.TrimSuffix(indented(step, block), "\n")})
	default:
		e.replace(m.node, "")
		margin := m.parent.node.Column - 1
		at := e.gapBefore(m.parent.index[m.name]+1, margin, m.parent.items)
		e.splice(at, at, indented(margin+step, block))
	}
}
