package secrets

import "bytes"

// Go's regexp is too slow to run two hundred patterns over every file. So one
// pass finds the rules' keywords, and a rule is tried only where one of its own is.
//
// About half of the rules look for "NAME = VALUE". Such a match holds a keyword,
// and touches no line that is more than reach bytes from the keyword's end. The
// other rules search the whole of a text that has one of their keywords.
const reach = 96

// A stretch is the part of a text from start up to end.
type stretch struct{ start, end int }

// stretches returns, for each rule, the parts of text in which it could match.
// They are in order, and do not overlap.
func (s *ruleSet) stretches(text []byte) [][]stretch {
	found, whole := make([][]stretch, len(s.rules)), []stretch{{0, len(text)}}
	for i, rule := range s.rules {
		if !rule.hasKeywords {
			found[i] = whole
		}
	}
	s.keywords.Find(lowerASCII(text), func(i, at int) {
		if s.rules[i].isAssignment {
			found[i] = withLinesAround(found[i], text, at)
		} else {
			found[i] = whole
		}
	})
	return found
}

// withLinesAround adds the lines within reach of an offset, which is no less
// than any that was added before.
func withLinesAround(stretches []stretch, text []byte, at int) []stretch {
	start, end := max(at-reach, 0), min(at+reach, len(text))
	if len(stretches) == 0 || start >= stretches[len(stretches)-1].end {
		stretches = append(stretches, stretch{start: bytes.LastIndexByte(text[:start], '\n') + 1})
	}
	if last := &stretches[len(stretches)-1]; last.end < end {
		rest, _, _ := bytes.Cut(text[end:], []byte("\n"))
		last.end = min(end+len(rest)+1, len(text))
	}
	return stretches
}

// lowerASCII keeps every byte at its offset, as bytes.ToLower does not.
func lowerASCII(text []byte) []byte {
	lowercase := make([]byte, len(text))
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		lowercase[i] = b
	}
	return lowercase
}
