package skill

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/yamlfile"
)

// parseFrontmatter fills d from the text between the fences, as Claude Code
// does: as YAML, and failing that, as YAML with awkward one-line values quoted.
func (d *Document) parseFrontmatter(front string) {
	front = "\n" + front // the opening fence's line, so that lines count right
	root, err := yamlfile.Parse("", []byte(front))
	if err != nil {
		fault, _ := errors.AsType[*yamlfile.Error](err)
		line := max(fault.Line, 2)
		if fault.PastLimit() { // quoting would hide from skillpm what Claude Code reads
			d.add("invalid-yaml", line, Misread, "the frontmatter cannot be checked: %s", fault.Cause)
			return
		}
		if root, err = yamlfile.Parse("", []byte(forgive(front))); err != nil {
			d.add("invalid-yaml", line, Misread, "Claude Code would drop the whole frontmatter: %s", fault.Cause)
			return
		}
		d.add("unquoted-value", line, Tolerated, "the frontmatter is not valid YAML: %s", fault.Cause)
	}
	if root == nil {
		return
	}
	if root.Kind != yaml.MappingNode {
		d.add("invalid-yaml", root.Line, Misread, `Claude Code would drop the whole frontmatter: it is not "key: value" lines`)
		return
	}
	if line := unindentedQuote(root, front); line != 0 {
		d.add("invalid-yaml", line, Misread, "Claude Code would drop the whole frontmatter: a quoted value goes on here without indentation")
		return
	}
	d.addFields(root, false)
	for _, key := range []string{"description", "when_to_use"} {
		if field, ok := d.Field(key); ok && field.Value.Style == 0 && field.Value.LineComment != "" {
			d.add("comment-in-value", field.Line, CutShort, `" #" starts a comment, which cuts %s short`, key)
		}
	}
}

// addFields adds the keys of a mapping, and of those that it merges with "<<".
func (d *Document) addFields(mapping *yaml.Node, merged bool) {
	var merges []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := unalias(mapping.Content[i]), unalias(mapping.Content[i+1])
		if key.Value == "<<" {
			merges = append(merges, value)
			continue
		}
		if earlier, ok := d.Field(key.Value); ok {
			if merged {
				continue
			}
			d.add("duplicate-key", key.Line, Tolerated, "%s is also on line %d; the last one counts", key.Value, earlier.Line)
			d.Fields = slices.DeleteFunc(d.Fields, func(f Field) bool { return f.Key == key.Value })
		}
		d.Fields = append(d.Fields, Field{key.Value, key.Line, value})
	}
	for _, merge := range merges {
		if merge.Kind == yaml.MappingNode {
			d.addFields(merge, true)
			continue
		}
		for _, item := range merge.Content {
			d.addFields(unalias(item), true)
		}
	}
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// unindentedQuote returns the first line that continues a top-level quoted value
// from the margin, or 0. The yaml package lets that pass; Claude Code does not.
func unindentedQuote(root *yaml.Node, front string) int {
	lines := strings.Split(front, "\n")
	for i := 1; i < len(root.Content); i += 2 {
		value, end := root.Content[i], len(lines)
		if i+1 < len(root.Content) {
			end = min(end, root.Content[i+1].Line-1)
		}
		for line := value.Line; line < end && value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0; line++ {
			if text := lines[line]; text != "" && !strings.ContainsAny(text[:1], " \t\r#") {
				return line + 1
			}
		}
	}
	return 0
}

// forgive makes the changes that Claude Code makes before its second try: it
// quotes awkward values, and turns tabs that indent into spaces.
func forgive(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		text := strings.TrimLeft(line, "\t")
		lines[i] = strings.Repeat("  ", len(line)-len(text)) + text
		if key, value, ok := awkwardValue(line); ok {
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}

// awkwardValue splits a top-level line whose value holds a character special to
// YAML. Claude Code never finds one on a CRLF line.
func awkwardValue(line string) (key, value string, ok bool) {
	key, after, _ := strings.Cut(line, ":")
	value = strings.TrimLeft(after, " \t")
	plainKey := key != "" && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz_-") == ""
	if !plainKey || value == after || value == "" || strings.HasSuffix(value, "\r") {
		return "", "", false
	}
	first, last := value[0], value[len(value)-1]
	switch {
	case first == '"' && last == '"':
		// JSON writes an emoji as two escapes, which Claude Code reads and the yaml package does not.
		var text string
		err := json.Unmarshal([]byte(value), &text)
		return key, text, err == nil
	case first == '\'' && last == '\'':
		return "", "", false
	case first == '[' && last == ']':
		if _, err := yamlfile.Parse("", []byte("key: "+value)); err == nil {
			return "", "", false
		}
	}
	return key, value, strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ")
}

// Quote returns text as a frontmatter value that YAML and Claude Code read alike.
func Quote(text string) string {
	quoted := strconv.Quote(text) // YAML has all of Go's escapes
	if strings.Contains(quoted, fence) {
		return strings.ReplaceAll(quoted, "--", `-\x2d`)
	}
	return quoted
}
