package skill

import (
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
		if root, err = yamlfile.Parse("", []byte(quoteAwkwardValues(front))); err != nil {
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

// quoteAwkwardValues quotes each top-level, one-line value that holds a
// character special to YAML. Claude Code does not do so on a CRLF line.
func quoteAwkwardValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		key, after, _ := strings.Cut(line, ":")
		value := strings.TrimLeft(after, " \t")
		plainKey := key != "" && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz_-") == ""
		if !plainKey || value == after || value == "" || strings.HasSuffix(value, "\r") {
			continue
		}
		quoted := strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1]
		if !quoted && (strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ")) {
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}
