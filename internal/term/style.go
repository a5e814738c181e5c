package term

// A Style is a look for text, written as the parameter of an ANSI SGR sequence.
type Style string

// The styles keep to the basic palette, which follows the user's theme.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Text is escaped text with a style. A [Printer] applies the style where colour
// is on; anywhere else Text prints as the bare words.
type Text struct {
	words string
	style Style
}

// Text escapes one line of text and gives it the style.
func (s Style) Text(text string) Text { return Text{Escape(text), s} }

// Lines is like [Style.Text] but keeps line breaks and tabs.
func (s Style) Lines(text string) Text { return Text{EscapeLines(text), s} }

// String returns the words without their style.
func (t Text) String() string { return t.words }

func (s Style) paint(words string, color bool) string {
	if !color || s == Plain || words == "" {
		return words
	}
	return "\x1b[" + string(s) + "m" + words + "\x1b[0m"
}
