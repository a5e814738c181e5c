// Package markdown tells code blocks from prose, for programs that read
// Markdown a line at a time and cannot afford to link a parser.
package markdown

import "strings"

// FenceAfter returns the fence of the code block that is open after line, or
// "". Its argument open is what it returned for the line before.
func FenceAfter(open, line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return open
	}
	info := strings.TrimLeft(line, line[:1])
	fence := strings.TrimSuffix(line, info)
	switch {
	case open == "" && (fence[0] == '~' || !strings.Contains(info, "`")): // ```this``` is code within a line
		return fence
	case info == "" && strings.HasPrefix(fence, open):
		return ""
	}
	return open
}
