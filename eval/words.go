package eval

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxMissingWords = 8

// Word lists, each entry between spaces. Endings are tried in order, so longer ones come first.
const (
	fillers = " about after all also and any are been before but can could did does don each for from get got had has have help her here him his" +
		" how into its just let like make may more need not now off one only our out please really should some than that the their them then" +
		" there these they thing this those use very want was were what when where which who why will with would you your" +
		" 그거 그것 그냥 그리고 내가 어떻게 우리 이거 이것 이번 있는 저거 제가 주세요 줄래 해줘 해봐 부탁 "
	englishEndings = " ations ation ings ing ies ers ed er es s e y "
	koreanEndings  = " 해주세요 해줄래요 했습니다 합니다 해줄래 주세요 하려고 하는데 했는데 에서는 으로는 해줘 해봐 해요 해서 하고 하는 하기 하면 할까 했어" +
		" 에서 에게 으로 까지 부터 처럼 보다 이랑 한테 들을 들이 줘 해 할 한 을 를 이 가 은 는 에 의 로 와 과 도 만 랑 "
)

// MissingWords returns the words of a query that the description lacks in any
// form. It is a hint for an author, and has no part in a verdict: a model goes by
// meaning.
func MissingWords(query, description string) []string {
	description = fold(description)
	var missing []string
	for _, word := range words(fold(query)) {
		shown, stem, shortest := word, trimEnding(word, englishEndings, 3), 3
		if first, _ := utf8.DecodeRuneInString(word); scriptOf(first) != unicode.Latin {
			// Without its particle a Korean word is still a word, and often has two syllables.
			stem = trimEnding(word, koreanEndings, 2)
			shown, shortest = stem, 2
		}
		if utf8.RuneCountInString(shown) >= shortest && !strings.Contains(fillers, " "+shown+" ") &&
			!strings.Contains(koreanEndings, " "+word+" ") && !strings.Contains(description, stem) && !slices.Contains(missing, shown) {
			missing = append(missing, shown)
		}
	}
	return missing[:min(len(missing), maxMissingWords)]
}

func fold(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

// words splits text at whatever is not a letter, and where the script changes, as in "PDF를".
func words(text string) []string {
	var spaced strings.Builder
	var previous *unicode.RangeTable
	for _, r := range text {
		script := scriptOf(r)
		if script != previous {
			spaced.WriteByte(' ')
		}
		// In Japanese, hiragana is mostly grammar.
		if previous = script; script != nil && script != unicode.Hiragana {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

// scriptOf returns nil for what is no part of a word, and Latin for every script that is written like it.
func scriptOf(r rune) *unicode.RangeTable {
	for _, script := range []*unicode.RangeTable{unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana} {
		if unicode.Is(script, r) {
			return script
		}
	}
	switch {
	case r == 'ー':
		return unicode.Katakana
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return unicode.Latin
	}
	return nil
}

func trimEnding(word, endings string, shortest int) string {
	for ending := range strings.FieldsSeq(endings) {
		if stem, ok := strings.CutSuffix(word, ending); ok && utf8.RuneCountInString(stem) >= shortest {
			return stem
		}
	}
	return word
}
