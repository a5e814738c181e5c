package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTermBytes keeps hashes and encoded data from filling the vocabulary.
const maxTermBytes = 48

type script int

const (
	separator script = iota
	spaced           // words are set apart, as in English
	joined           // words take endings or run together, as in Korean, Chinese and Japanese
)

func scriptOf(r rune) script {
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return spaced
	case r < utf8.RuneSelf:
		return separator
	case isSyllable(r), r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return joined
	case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
		return spaced
	}
	return separator
}

// isSyllable reports whether r is a Hangul syllable.
func isSyllable(r rune) bool { return '가' <= r && r <= '힣' }

// words yields the runs of one script in text, without regard to case, width
// or normal form. "PDF를" is two runs.
func words(text string) iter.Seq2[string, script] {
	return func(yield func(string, script) bool) {
		text := strings.ToLower(norm.NFKC.String(text))
		start, current := 0, separator
		for i, r := range text {
			next := scriptOf(r)
			if next == current {
				continue
			}
			if current != separator && !yield(text[start:i], current) {
				return
			}
			start, current = i, next
		}
		if current != separator {
			yield(text[start:], current)
		}
	}
}

// pairs yields each character of word with the one after it, and the last one
// alone, so that every character starts a term: 회의록 is 회의, 의록 and 록.
func pairs(word string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word != "" {
			_, first := utf8.DecodeRuneInString(word)
			_, second := utf8.DecodeRuneInString(word[first:])
			if !yield(word[:first+second]) {
				return
			}
			word = word[first:]
		}
	}
}

// terms yields what text is indexed under.
func terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word, kind := range words(text) {
			if kind == spaced {
				if !yield(stem(word)) {
					return
				}
				continue
			}
			for pair := range pairs(word) {
				if !yield(pair) {
					return
				}
			}
		}
	}
}

// stem lets "notes" find "note". It need not be good English, because the
// text and the query both pass through it.
func stem(word string) string {
	if len(word) > maxTermBytes {
		return strings.ToValidUTF8(word[:maxTermBytes], "")
	}
	if len(word) > 3 && word[len(word)-1] == 's' && word[len(word)-2] != 's' {
		return word[:len(word)-1]
	}
	return word
}
