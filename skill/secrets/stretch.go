package secrets

import (
	"bytes"
	"cmp"
	"slices"
)

// Most rules look for "NAME = VALUE" with a pattern that can start at any
// letter, which makes Go's regexp slow on a whole file. Such a match holds one
// of the rule's keywords, and its name and value are at most reach bytes apart,
// so the lines around the keywords are all that need searching.
const (
	assignment = `[\w.-]{0,50}?(?`
	reach      = 64
)

// A stretch is the part of a text from start up to end.
type stretch struct{ start, end int }

// stretches returns the parts of a text, given in lower case, in which the rule
// could match. They are in order, and apart.
func (r lazyRule) stretches(lowercase []byte) []stretch {
	if !r.isAssignment {
		if len(r.keywords) > 0 && !slices.ContainsFunc(r.keywords, func(keyword []byte) bool { return bytes.Contains(lowercase, keyword) }) {
			return nil
		}
		return []stretch{{0, len(lowercase)}}
	}
	var around []stretch
	for _, keyword := range r.keywords {
		for from, lineEnd := 0, -1; ; {
			i := bytes.Index(lowercase[from:], keyword)
			if i < 0 {
				break
			}
			at := from + i
			from = at + len(keyword)
			if from+reach < lineEnd {
				continue // a long line that is taken already
			}
			start, end := max(at-reach, 0), min(from+reach, len(lowercase))
			rest, _, _ := bytes.Cut(lowercase[end:], []byte("\n"))
			lineEnd = min(end+len(rest)+1, len(lowercase))
			around = append(around, stretch{bytes.LastIndexByte(lowercase[:start], '\n') + 1, lineEnd})
		}
	}
	slices.SortFunc(around, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	var joined []stretch
	for _, next := range around {
		if last := len(joined) - 1; last >= 0 && next.start <= joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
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
