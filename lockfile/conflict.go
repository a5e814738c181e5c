package lockfile

import (
	"strings"

	"github.com/skillpm/skillpm/internal/yamlfile"
)

// side is a part of a conflict, in the order in which git writes them.
type side int

const (
	ours side = iota
	base      // only in the diff3 and zdiff3 styles
	theirs
)

// hunk is one conflict, and the merged lines before it. Lines keep their ends.
type hunk struct {
	before []string
	sides  [3][]string
	starts [3]int // the line number at which each side starts
}

// conflicts is a file with conflict markers, taken apart.
type conflicts struct {
	hunks   []hunk
	after   []string
	hasBase bool
}

// minMarker is the length of git's markers, unless an attribute lengthens them.
const minMarker = 7

// splitConflicts returns nil if text has no conflict markers.
func splitConflicts(name, text string) (*conflicts, error) {
	if !strings.Contains(text, "<<<<<<<") && !strings.Contains(text, "=======") && !strings.Contains(text, ">>>>>>>") {
		return nil, nil
	}
	var (
		file   = &conflicts{hasBase: true}
		open   *hunk
		within side
		width  int // of the open hunk's markers; those nested in a base are longer
		number int
	)
	for line := range strings.Lines(text) {
		number++
		switch mark, length := marker(line); {
		case mark == '<' && open == nil:
			open, within, width = &hunk{before: file.after}, ours, length
			open.starts[ours], file.after = number+1, nil
		case mark == 0 && open == nil:
			file.after = append(file.after, line)
		case open != nil && (mark == 0 || length != width):
			open.sides[within] = append(open.sides[within], line)
		case open != nil && mark == '|' && within == ours:
			within, open.starts[base] = base, number+1
		case open != nil && mark == '=' && within != theirs:
			file.hasBase = file.hasBase && within == base
			within, open.starts[theirs] = theirs, number+1
		case open != nil && mark == '>' && within == theirs:
			file.hunks, open = append(file.hunks, *open), nil
		default:
			return nil, &yamlfile.Error{File: name, Line: number, Cause: "a conflict marker is out of place; finish the merge by hand"}
		}
	}
	if open != nil {
		return nil, &yamlfile.Error{File: name, Line: open.starts[ours] - 1, Cause: "this conflict has no closing marker; finish the merge by hand"}
	}
	if file.hunks == nil {
		return nil, nil
	}
	return file, nil
}

// marker returns the character and the length of the marker on line, or zeros.
func marker(line string) (mark byte, length int) {
	if !strings.Contains("<|=>", line[:1]) {
		return 0, 0
	}
	rest := strings.TrimLeft(line, line[:1])
	length = len(line) - len(rest)
	if length < minMarker || rest != "" && !strings.Contains(" \r\n", rest[:1]) {
		return 0, 0
	}
	return line[0], length
}

// settle returns the file with each conflict replaced by the lines that choose
// gives for it.
func (c *conflicts) settle(choose func(hunk) []string) string {
	var lines []string
	for _, h := range c.hunks {
		lines = append(append(lines, h.before...), choose(h)...)
	}
	return strings.Join(append(lines, c.after...), "")
}

// rebuild returns the file as one side has it. Blank lines stand in for the
// rest of each conflict, so that an error names a line of the file on disk.
func (c *conflicts) rebuild(s side) string {
	return c.settle(func(h hunk) []string {
		opening, closing := h.starts[ours]-1, h.starts[theirs]+len(h.sides[theirs])
		above := h.starts[s] - opening
		below := closing + 1 - h.starts[s] - len(h.sides[s])
		return []string{strings.Repeat("\n", above), strings.Join(h.sides[s], ""), strings.Repeat("\n", below)}
	})
}

// parseSides parses each side of c. The base is left zero if the markers do not
// show it, or if it does not parse: zdiff3 moves lines out of a conflict that
// the base never had, and a criss-cross merge leaves markers in it.
func parseSides[T any](c *conflicts, parse func(text string) (T, error)) (sides [3]T, err error) {
	for _, s := range []side{ours, theirs} {
		if sides[s], err = parse(c.rebuild(s)); err != nil {
			return sides, err
		}
	}
	if c.hasBase {
		if parsed, err := parse(c.rebuild(base)); err == nil {
			sides[base] = parsed
		}
	}
	return sides, nil
}
