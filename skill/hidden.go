package skill

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

func isHidden(r rune) bool {
	isBidi := 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069
	isTag := 0xE0000 <= r && r <= 0xE007F
	return isBidi || isTag
}

// mayHideText is a quick test of one chunk, which errs towards yes. Every
// hidden character starts with one of two bytes, and IndexByte is fast.
func mayHideText(chunk []byte) bool {
	for _, lead := range []byte{0xE2, 0xF3} {
		for rest := chunk; ; rest = rest[1:] {
			i := bytes.IndexByte(rest, lead)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if r, _ := utf8.DecodeRune(rest); isHidden(r) || !utf8.FullRune(rest) {
				return true
			}
		}
	}
	return false
}

const maxHiddenLines = 20

// noteHiddenText records the lines of file that hold bidi overrides, or tag
// characters outside a flag.
func (p *Package) noteHiddenText(file File) error {
	in, err := file.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	text := bufio.NewReader(io.LimitReader(in, MaxBytes))
	for line, noted, count := 1, 0, 0; count < maxHiddenLines; {
		switch r, _, err := text.ReadRune(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r == '\n':
			line++
		case r == '🏴':
			skipFlagTags(text)
		case isHidden(r) && noted != line:
			noted, count = line, count+1
			p.Uses = append(p.Uses, Use{HiddenText, file.Path, line, fmt.Sprintf("%U", r)})
		}
	}
	return nil
}

// skipFlagTags passes over the tags of the three flags that are spelled with
// them. Any other run of tags after a black flag could carry a message.
func skipFlagTags(text *bufio.Reader) {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return r + 0xE0000 }, region+"\x7f")
		if next, _ := text.Peek(len(tags)); string(next) == tags {
			_, _ = text.Discard(len(tags))
			return
		}
	}
}
