package check

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/korean"
	utf "golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/skill"
)

const (
	bom   = "\ufeff"
	fence = "---"
)

// A Repair is a change to one file.
type Repair struct {
	File   string
	Data   []byte // its new contents, or nil
	Rename string // its new name, or ""

	lineEndings bool // Data is made only for Fix, so that Run holds one file at a time
}

// Fix returns the repairs of a skill's fixable findings. It writes nothing.
func Fix(tree *skill.Tree) ([]Repair, error) {
	in, err := inspect(tree)
	if err != nil {
		return nil, err
	}
	for i, repair := range in.repairs {
		if repair.lineEndings {
			data, err := tree.ReadFile(repair.File)
			if err != nil {
				return nil, err
			}
			in.repairs[i].Data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
	}
	return in.repairs, nil
}

// fixDocument repairs the encoding, then the fences, then each key. It leaves the
// frontmatter alone unless Claude Code would then read all of it.
func fixDocument(data []byte) []byte {
	data = toUTF8(data)
	before := skill.ParseDocument(data)
	front, ok := splitFrontmatter(string(data))
	if len(before.Problems) == 0 || !ok || !utf8.Valid(data) {
		return data
	}
	for i, e := range front.entries {
		// What follows a value that has lost its indentation may be more of that value.
		if e.reachesMargin() && i+1 < len(front.entries) && !slices.Contains(knownKeys, front.entries[i+1].key()) {
			return data
		}
		front.entries[i] = e.repaired()
	}
	fixed := []byte(front.String())
	if skill.ParseDocument(fixed).IsMisread() {
		return data
	}
	return fixed
}

// toUTF8 converts UTF-16, and CP949 that is plainly Korean. Other encodings cannot be told apart.
func toUTF8(data []byte) []byte {
	littleEndian := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("-\x00-\x00"))
	bigEndian := bytes.HasPrefix(data, []byte("\xfe\xff")) || bytes.HasPrefix(data, []byte("\x00-\x00-"))
	source := korean.EUCKR
	switch {
	case littleEndian:
		source = utf.UTF16(utf.LittleEndian, utf.UseBOM)
	case bigEndian:
		source = utf.UTF16(utf.BigEndian, utf.UseBOM)
	case utf8.Valid(data):
		return data
	}
	text, err := source.NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsAny(text, "\ufffd\x00") || !littleEndian && !bigEndian && !isKorean(string(text)) {
		return data
	}
	return text
}

// isKorean reports whether nearly all of the letters beyond ASCII are everyday
// syllables. Chinese, Japanese and Western text decode as CP949 too, but into Hanja
// and the rare syllables, whose bytes are below 0xA1.
func isKorean(text string) bool {
	letters, everyday := 0, 0
	encoder := korean.EUCKR.NewEncoder()
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsLetter(r) {
			letters++
			if code, err := encoder.String(string(r)); err == nil && unicode.Is(unicode.Hangul, r) && code[0] >= 0xA1 && code[1] >= 0xA1 {
				everyday++
			}
		}
	}
	return everyday >= 2 && 10*everyday >= 9*letters
}

// A frontmatter is a document cut into pieces that can be changed one at a time.
// Its lines have no "\n", and keep their "\r".
type frontmatter struct {
	opening string
	entries []entry
	rest    string // from the closing fence on
}

func (f frontmatter) String() string {
	var text strings.Builder
	text.WriteString(f.opening)
	for _, line := range slices.Concat(f.entries...) {
		text.WriteString(line + "\n")
	}
	return text.String() + f.rest
}

// splitFrontmatter finds the frontmatter that the author meant, and mends its fences.
func splitFrontmatter(text string) (front frontmatter, ok bool) {
	text, marked := strings.CutPrefix(text, bom)
	lines := strings.Split(strings.TrimLeft(text, " \t\r\n"), "\n")
	if !isFence(lines[0]) {
		return front, false
	}
	cleanFence := fence + carriageReturn(lines[0])
	if front.opening = lines[0] + "\n"; strings.TrimSpace(lines[0]) != fence {
		front.opening = cleanFence + "\n"
	}
	if marked {
		front.opening = bom + front.opening
	}
	lines = lines[1:]
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		if end = endOfKeys(lines); end <= 0 {
			return front, false
		}
		lines = slices.Insert(lines, end, cleanFence)
	}
	front.entries, front.rest = splitEntries(lines[:end]), strings.Join(lines[end:], "\n")
	return front, true
}

func isFence(line string) bool {
	return strings.HasPrefix(line, fence) && strings.Trim(line, "- \t\r") == ""
}

func carriageReturn(line string) string {
	return line[len(strings.TrimSuffix(line, "\r")):]
}

// endOfKeys returns where a missing closing fence belongs: at the first blank line
// or heading, unless a key or a value may go on below it. Otherwise it returns -1.
func endOfKeys(lines []string) int {
	end := slices.IndexFunc(lines, func(line string) bool { return isBlank(line) || strings.HasPrefix(line, "# ") })
	if end < 0 || entry(lines[:1]).key() == "" {
		return -1
	}
	below := slices.DeleteFunc(slices.Clone(lines[end:]), isBlank)
	if len(below) > 0 && indentation(below[0]) != "" || slices.ContainsFunc(below, startsKnownKey) {
		return -1
	}
	return end
}
