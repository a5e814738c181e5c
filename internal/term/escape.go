package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes text safe to show as part of one line. Whatever a terminal would
// obey or hide (control characters, and with them ANSI sequences and line
// breaks; bidi controls; tag characters; invalid UTF-8) is spelled out as in Go
// source: \n, \x1b, \u202e.
func Escape(text string) string { return escapeExcept(text, "") }

// EscapeLines is [Escape] for text that may span lines, such as a diff: it
// keeps line breaks and tabs.
func EscapeLines(text string) string {
	return escapeExcept(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
}

func escapeExcept(text, kept string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		case isUnsafe(r) && !strings.ContainsRune(kept, r):
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			escaped.WriteRune(r)
		}
		text = text[size:]
	}
	return escaped.String()
}

func isUnsafe(r rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d' // emoji and several scripts need them
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
