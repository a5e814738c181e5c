package lockfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

const (
	wantsHeader = "# The skills wanted here. Edit this file, then run `skillpm install`.\n"
	// A file without the key is in the first format, so skillpm does not write it.
	wantsFormatKey = "format"
	wantsFormat    = 1
)

// Wants is the content of skills.yaml. The zero value is a new, empty file.
// Change it through its methods or its fields; [Wants.Marshal] finds what
// differs from the text that was parsed.
type Wants struct {
	Registry string   // where bare names are looked up
	Agents   []string // empty means the default
	Map      bool     // keep the table in CLAUDE.md current
	Skills   map[string]Want

	// Merged says that the file had conflict markers, and should be written.
	Merged bool

	text   string // as parsed, without conflict markers
	hasBOM bool
}

// Want asks for one skill.
type Want struct {
	Source string   `json:"source"`
	Path   string   `json:"path,omitempty"`  // the skill's folder inside the source
	Allow  []string `json:"allow,omitempty"` // capabilities that the team consents to
}

// Equal reports whether w and other ask for the same thing.
func (w Want) Equal(other Want) bool {
	return w.Source == other.Source && w.Path == other.Path && sameSet(w.Allow, other.Allow)
}

func (w Want) validate() error {
	if w.Source == "" {
		return errors.New("it has no source")
	}
	if err := checkEach("source", checkSource, w.Source); err != nil {
		return err
	}
	if w.Path != "" {
		if err := checkEach("path", checkPath, w.Path); err != nil {
			return err
		}
	}
	return checkEach("allow", checkCapability, w.Allow...)
}

// cleanPath lets people write ./skills/notes/ for skills/notes.
func cleanPath(written string) string {
	if written == "" {
		return ""
	}
	return path.Clean(written)
}

// ParseWants reads skills.yaml. Name is the file's name, for errors. Empty data
// gives a new file.
func ParseWants(name string, data []byte) (*Wants, error) {
	wants, err := parseWants(name, data)
	if err != nil && fault.HintOf(err) == "" {
		return nil, fault.New("%w", err).Hint("correct %s, then run the command again", name)
	}
	return wants, err
}

func parseWants(name string, data []byte) (*Wants, error) {
	text := decodeText(data)
	conflicted, err := splitConflicts(name, text)
	if err != nil {
		return nil, err
	}
	var wants *Wants
	if conflicted != nil {
		wants, err = mergeWants(reader(name), conflicted)
	} else {
		wants, err = reader(name).wants(text)
	}
	if err != nil {
		return nil, err
	}
	if err := checkNames(wants.Skills); err != nil {
		return nil, &yamlfile.Error{File: name, Cause: err.Error()}
	}
	wants.hasBOM = bytes.HasPrefix(data, []byte(byteOrderMark))
	return wants, nil
}

// wants reads a skills.yaml without conflict markers.
func (r reader) wants(text string) (*Wants, error) {
	wants, _, err := r.wantsAndNodes(text)
	return wants, err
}

func (r reader) wantsAndNodes(text string) (*Wants, *yaml.Node, error) {
	root, err := yamlfile.Parse(string(r), []byte(text))
	if err != nil {
		return nil, nil, err
	}
	if stated := lookup(root, wantsFormatKey); stated != nil {
		if err := r.checkFormat(wantsFormatKey, stated, wantsFormat); err != nil {
			return nil, nil, err
		}
	}
	wants := &Wants{Skills: map[string]Want{}, text: text}
	return wants, root, r.pairs(root, func(key, value *yaml.Node) (err error) {
		switch key.Value {
		case wantsFormatKey:
			return nil
		case "registry":
			err = r.text(value, &wants.Registry)
		case "agents":
			err = r.list(value, &wants.Agents)
		case "map":
			return r.flag(value, &wants.Map)
		case "skills":
			return r.pairs(value, func(name, fields *yaml.Node) (err error) {
				wants.Skills[name.Value], err = r.want(name, fields)
				return err
			})
		default:
			return r.unknownKey(key, "registry", "agents", "map", "skills")
		}
		if err != nil {
			return err
		}
		if err := wants.validateSettings(); err != nil {
			return r.fail(key, "%v", err)
		}
		return nil
	})
}

func (r reader) want(name, node *yaml.Node) (want Want, err error) {
	if node.Kind == yaml.MappingNode {
		err = r.pairs(node, func(key, value *yaml.Node) error {
			switch key.Value {
			case "source":
				return r.text(value, &want.Source)
			case "path":
				return r.text(value, &want.Path)
			case "allow":
				return r.list(value, &want.Allow)
			}
			return r.unknownKey(key, "source", "path", "allow")
		})
	} else {
		err = r.text(node, &want.Source)
	}
	if err != nil {
		return Want{}, err
	}
	want.Path = cleanPath(want.Path)
	for i, capability := range want.Allow {
		want.Allow[i] = strings.ToLower(capability)
	}
	if err := checkSkill(name.Value, want.validate); err != nil {
		return Want{}, r.fail(name, "%v", err)
	}
	return want, nil
}

func (w *Wants) validateSettings() error {
	if w.Registry != "" {
		if err := checkEach("registry", checkSource, w.Registry); err != nil {
			return err
		}
	}
	return checkEach("agent", checkText, w.Agents...)
}

func (w *Wants) validate() error {
	for _, name := range slices.Sorted(maps.Keys(w.Skills)) {
		if err := checkSkill(name, w.Skills[name].validate); err != nil {
			return err
		}
	}
	if err := checkNames(w.Skills); err != nil {
		return err
	}
	return w.validateSettings()
}

// Set adds a skill, or changes what is asked of it.
func (w *Wants) Set(name string, want Want) {
	if w.Skills == nil {
		w.Skills = map[string]Want{}
	}
	want.Path = cleanPath(want.Path)
	w.Skills[name] = want
}

// Delete removes a skill's own lines. Comments on lines of their own stay.
func (w *Wants) Delete(name string) { delete(w.Skills, name) }

// SetAgents chooses the agents; none means the default.
func (w *Wants) SetAgents(agents []string) { w.Agents = slices.Clone(agents) }

// SetMap says whether to keep the table in CLAUDE.md current.
func (w *Wants) SetMap(on bool) { w.Map = on }

// Equal reports whether w and other ask for the same, however it is written.
func (w *Wants) Equal(other *Wants) bool {
	return maps.EqualFunc(w.settings(), other.settings(), slices.Equal) && maps.EqualFunc(w.Skills, other.Skills, Want.Equal)
}

// Marshal returns the text that was parsed, as UTF-8, with the changes made
// since. It refuses values that [ParseWants] would refuse.
func (w *Wants) Marshal() ([]byte, error) {
	if err := w.validate(); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", WantsName, err)
	}
	text := w.text
	if text == "" {
		text = wantsHeader + "skills:\n"
	}
	old, root, err := reader(WantsName).wantsAndNodes(text)
	if err != nil {
		return nil, err
	}
	if !w.Equal(old) {
		editor := newEditor(text)
		w.edit(editor, root, old)
		text = editor.result()

		// YAML has more layouts than the editor knows, so it is never trusted.
		reread, err := reader(WantsName).wants(text)
		if err != nil && (len(text) > yamlfile.MaxBytes || len(w.Skills) > yamlfile.MaxKeys) {
			return nil, fmt.Errorf("cannot write %w", err)
		}
		if err != nil || !w.Equal(reread) {
			return nil, fault.New("cannot change %s and keep its layout", WantsName).
				Hint(`write it as plain "name: source" lines under "skills:", then run the command again`)
		}
	}
	if w.hasBOM {
		text = byteOrderMark + text
	}
	return []byte(text), nil
}

// edit tells e how to turn old, whose nodes are under root, into w.
func (w *Wants) edit(e *editor, root *yaml.Node, old *Wants) {
	top := e.mapping(nil, root)
	top.addBefore = "skills"
	if w.Registry != old.Registry {
		top.setText("registry", w.Registry)
	}
	if !slices.Equal(w.Agents, old.Agents) {
		top.setList("agents", w.Agents)
	}
	if w.Map != old.Map {
		top.set("map", strconv.FormatBool(w.Map))
	}

	skills := top.child("skills")
	skills.keepSorted = true
	for _, name := range slices.Sorted(maps.Keys(w.Skills)) {
		want := w.Skills[name]
		if before, ok := old.Skills[name]; !ok || !before.Equal(want) {
			editWant(skills, name, before, want)
		}
	}
	for name := range old.Skills {
		if _, ok := w.Skills[name]; !ok {
			skills.remove(name)
		}
	}
	skills.finish()
	top.finish()
}

// editWant keeps the form that a skill was written in. A new one takes one
// line, which is what merges best.
func editWant(skills *mapping, name string, old, want Want) {
	switch node := skills.value(name); {
	case node != nil && node.Kind == yaml.MappingNode:
		fields := skills.child(name)
		if want.Source != old.Source {
			fields.setText("source", want.Source)
		}
		if want.Path != old.Path {
			fields.setText("path", want.Path)
		}
		if !sameSet(want.Allow, old.Allow) {
			fields.setList("allow", want.Allow)
		}
		fields.finish()
	case want.Path == "" && len(want.Allow) == 0:
		skills.setText(name, want.Source)
	default:
		fields := []string{"source: " + scalarLike(node, want.Source)}
		if want.Path != "" {
			fields = append(fields, "path: "+scalar(want.Path))
		}
		if len(want.Allow) > 0 {
			fields = append(fields, "allow: "+flowList(want.Allow))
		}
		skills.set(name, "{"+strings.Join(fields, ", ")+"}")
	}
}
