package claudeai

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/skill"
)

// frontmatter is all that an upload's SKILL.md may say about itself.
type frontmatter struct {
	Name          string            `yaml:"name"`
	Description   string            `yaml:"description"`
	License       string            `yaml:"license,omitempty"`
	Compatibility string            `yaml:"compatibility,omitempty"`
	AllowedTools  string            `yaml:"allowed-tools,omitempty"`
	Metadata      map[string]string `yaml:"metadata,omitempty"`
}

// claudeCodeKeys steer Claude Code, and would mean nothing as metadata.
func claudeCodeKeys() []string {
	return []string{
		"argument-hint", "arguments", "user-invocable", "model", "effort", "disallowed-tools", "context",
		"agent", "background", "paths", "hooks", "shell", "mcpServers", "permissionMode",
	}
}

// rewrite returns SKILL.md with its body as it was. The frontmatter is always
// written afresh, since Claude Code reads forms that a YAML parser does not.
func (u *Upload) rewrite(document *skill.Document) ([]byte, error) {
	front := frontmatter{Name: u.Name, Metadata: make(map[string]string)}
	if document.Text("name") != u.Name {
		u.change("set the name to %s", u.Name)
	}
	front.Description = u.describe(document)

	var strays []skill.Field
	for _, field := range document.Fields {
		switch value := flatten(field.Value); {
		case field.Key == "name", field.Key == "description", field.Key == "when_to_use":
		case field.Key == "disable-model-invocation" && document.Bool(field.Key):
		case field.Key == "disable-model-invocation", slices.Contains(claudeCodeKeys(), field.Key):
			u.change("dropped %s", field.Key)
		case field.Key == "license":
			front.License = value
		case field.Key == "allowed-tools":
			front.AllowedTools = value
		case field.Key == "compatibility" && utf8.RuneCountInString(value) <= maxCompatibility:
			front.Compatibility = value
		case field.Key == "metadata" && field.Value.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(field.Value.Content, 2) {
				front.Metadata[pair[0].Value] = flatten(pair[1])
				if pair[1].Kind != yaml.ScalarNode {
					u.change("turned metadata.%s into text", pair[0].Value)
				}
			}
		default:
			strays = append(strays, field)
		}
	}
	for _, field := range strays {
		value := flatten(field.Value)
		if _, taken := front.Metadata[field.Key]; taken || value == "" {
			u.change("dropped %s", field.Key)
			continue
		}
		front.Metadata[field.Key] = value
		u.change("moved %s to metadata", field.Key)
	}

	out := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(front); err != nil {
		return nil, err
	}
	out.WriteString("---\n" + document.Body)
	return out.Bytes(), nil
}

// flatten returns any value as one line of text.
func flatten(node *yaml.Node) string {
	if node.Kind == yaml.AliasNode {
		return flatten(node.Alias)
	}
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return strings.TrimSpace(node.Value)
	}
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		parts[i] = flatten(child)
	}
	if node.Kind != yaml.MappingNode {
		return strings.Join(parts, ", ")
	}
	var pairs []string
	for pair := range slices.Chunk(parts, 2) {
		pairs = append(pairs, strings.Join(pair, ": "))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// describe folds into one description all that tells Claude Code when to use
// the skill.
func (u *Upload) describe(document *skill.Document) string {
	text := document.Description()
	if text == "" {
		text = u.Name
	}
	if document.Text("description") == "" {
		u.change("added the description %q", text)
	}
	if field, ok := document.Field("when_to_use"); ok {
		text = strings.TrimSuffix(text+" - "+flatten(field.Value), " - ")
		u.change("joined when_to_use to the description")
	}
	if strings.ContainsAny(text, "<>") {
		text = withoutAngleBrackets(text)
		u.change("rewrote < and > in the description")
	}
	var lead string
	if document.Bool("disable-model-invocation") {
		lead = "Use this skill only when the user asks for " + u.Name + " by name. "
		u.change("turned disable-model-invocation into a sentence of the description")
	}
	if room := MaxDescription - len(lead); utf8.RuneCountInString(text) > room {
		kept := shorten(text, room)
		u.change("cut the description to fit %d characters, losing %q", MaxDescription, strings.TrimSpace(text[len(kept):]))
		text = kept
	}
	return lead + text
}

var tag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([\pL/][^<>]*)>`) })

func withoutAngleBrackets(text string) string {
	return strings.NewReplacer("<->", "↔", "->", "→", "=>", "⇒", "<-", "←", "<=", "≤", ">=", "≥", "<", "‹", ">", "›").
		Replace(tag().ReplaceAllString(text, "[$1]"))
}

// shorten returns a prefix of at most limit characters, which ends with a
// sentence, or else a word, if that costs little.
func shorten(text string, limit int) string {
	kept := string([]rune(text)[:limit])
	for _, boundary := range []string{". ", " "} {
		if end := strings.LastIndex(kept, boundary); end > len(kept)*9/10 {
			return strings.TrimSpace(kept[:end+len(boundary)])
		}
	}
	return kept
}
