package skill

import "strings"

// Description returns what Claude Code takes for the document's description:
// that key, or else the body's first line, without a heading's marks.
func (d *Document) Description() string {
	if description := d.Text("description"); description != "" || d == nil {
		return description
	}
	for line := range strings.Lines(d.Body) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if title := strings.TrimLeft(line, "#"); strings.HasPrefix(title, " ") {
			line = strings.TrimSpace(title)
		}
		if characters := []rune(line); len(characters) > 100 {
			line = string(characters[:97]) + "..."
		}
		return line
	}
	return ""
}
