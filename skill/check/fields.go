package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/listing"
)

// The specification's limits, in characters.
const (
	maxDescription   = 1024
	maxCompatibility = 500
)

// Placeholder starts each text that a new skill leaves for its author to write.
const Placeholder = "Replace this with "

// knownKeys are the specification's keys, and then Claude Code's own.
var knownKeys = []string{
	"name", "description", "license", "compatibility", "metadata", "allowed-tools",
	"when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "model", "effort",
	"disallowed-tools", "context", "agent", "background", "paths", "hooks", "shell", "version",
}

// A fieldRule judges one key of the frontmatter. Its test returns the cause, or "".
type fieldRule struct {
	rule
	key  string
	test func(v value) string
}

// A value is a key of the frontmatter, which may be absent.
type value struct {
	*inspection
	key  string
	node *yaml.Node
	text string
}

func fieldRules() []fieldRule {
	return []fieldRule{
		{rule{"no-name", Error, "add `name:` with the folder's name"}, "name", missing},
		{rule{"invalid-name", Error, "use a name such as meeting-notes; the description may be in any language"}, "name", invalidName},
		{rule{"name-unlike-folder", Warning, "rename the folder; it is installed under the name"}, "name", unlikeFolder},
		{rule{"no-description", Error, "add `description:` with what the skill does and when to use it, quoted if it starts with a sign"}, "description", missing},
		{rule{"long-description", Error, "move the detail into the body"}, "description", longerThan(maxDescription)},
		{rule{"swallowed-word", Error, "quote the value"}, "description", swallowedWord},
		{rule{"placeholder", Warning, "say what the skill does and when to use it"}, "description", unwritten},
		{rule{"long-listing", Warning, "shorten one of them"}, "when_to_use", longListing},
		{rule{"long-compatibility", Warning, "shorten it"}, "compatibility", longerThan(maxCompatibility)},
		{rule{"metadata-shape", Warning, "give each key under metadata one string"}, "metadata", nestedMetadata},
		{rule{"not-boolean", Warning, "write true or false"}, "disable-model-invocation", notBoolean},
		{rule{"not-boolean", Warning, "write true or false"}, "user-invocable", notBoolean},
	}
}

func (in *inspection) checkFields() error {
	if in.document == nil {
		return nil
	}
	for _, r := range fieldRules() {
		field, _ := in.document.Field(r.key)
		if cause := r.test(value{in, r.key, field.Value, in.document.Text(r.key)}); cause != "" {
			in.report(r.rule, in.main, max(field.Line, 1), "%s", cause)
		}
	}
	for _, field := range in.document.Fields {
		if !slices.Contains(knownKeys, field.Key) {
			unknown := rule{"unknown-key", Warning, "move it under metadata, or remove it"}
			if meant, ok := suggest.Closest(field.Key, knownKeys); ok {
				unknown.remedy = "did you mean " + meant + "?"
			}
			in.report(unknown, in.main, field.Line, "neither the specification nor Claude Code has the key %q", field.Key)
		}
	}
	return nil
}

func missing(v value) string {
	switch {
	case v.text != "":
		return ""
	case v.node != nil && v.node.Kind != yaml.ScalarNode:
		return "YAML reads the " + v.key + " as a list or a mapping, not as text"
	}
	return "there is no " + v.key
}

func invalidName(v value) string {
	if err := cmp.Or(skill.ValidateName(v.text), skill.ValidateFolderName(v.text)); err != nil && v.text != "" {
		return err.Error()
	}
	return ""
}

func unlikeFolder(v value) string {
	if skill.ValidateName(v.text) != nil || v.tree.Folder == "" || v.text == v.tree.Folder {
		return ""
	}
	return fmt.Sprintf("the name is %s, but the folder is %s", v.text, v.tree.Folder)
}

func longerThan(limit int) func(value) string {
	return func(v value) string {
		if length := utf8.RuneCountInString(v.text); length > limit {
			return fmt.Sprintf("the %s has %d characters, and the limit is %d", v.key, length, limit)
		}
		return ""
	}
}

// swallowedWord finds a first word that YAML takes for an anchor or a tag.
func swallowedWord(v value) string {
	switch {
	case v.text == "" || v.node.Style&^yaml.TaggedStyle != 0:
		return ""
	case v.node.Anchor != "":
		return fmt.Sprintf("YAML takes &%s for an anchor, and leaves it out of the %s", v.node.Anchor, v.key)
	case !strings.HasPrefix(v.node.Tag, "!!"):
		return fmt.Sprintf("YAML takes %s for a tag, and leaves it out of the %s", v.node.Tag, v.key)
	}
	return ""
}

func unwritten(v value) string {
	if strings.Contains(v.text, Placeholder) {
		return fmt.Sprintf("the %s still says %q", v.key, Placeholder+"…")
	}
	return ""
}

func longListing(v value) string {
	length := utf8.RuneCountInString(v.document.Text("description") + " - " + v.text)
	if v.text == "" || length <= listing.MaxText {
		return ""
	}
	return fmt.Sprintf("description and when_to_use come to %d characters, and the model sees %d", length, listing.MaxText)
}

func nestedMetadata(v value) string {
	if v.node == nil || v.node.Tag == "!!null" {
		return ""
	}
	nested := slices.ContainsFunc(v.node.Content, func(n *yaml.Node) bool { return n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode })
	if nested || v.node.Kind != yaml.MappingNode {
		return "the specification allows only strings under metadata"
	}
	return ""
}

func notBoolean(v value) string {
	if v.node == nil || v.document.Bool(v.key) || slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(v.text)) {
		return ""
	}
	return fmt.Sprintf("%s is %q, which Claude Code does not take for true", v.key, v.text)
}
