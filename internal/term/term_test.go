package term

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"회의록 é 👩\u200d💻 C:\\dir": "회의록 é 👩\u200d💻 C:\\dir",
		"\x1b]0;title\a":         `\x1b]0;title\a`,
		"one\r\ntwo\t":           `one\r\ntwo\t`,
		"\u009b2J\x7f":           `\u009b2J\x7f`,
		"a\u202eb\u2066\u200b":   `a\u202eb\u2066\u200b`,
		"tag\U000e0041":          `tag\U000e0041`,
		"\xff\x9b":               `\xff\x9b`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := EscapeLines("a\r\n\tb\rc"), "a\n\tb\\rc"; got != want {
		t.Errorf("EscapeLines = %q, want %q", got, want)
	}
}

func TestNothingUnsafeIsPrinted(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b", "\u202e", "\U000e0041", "\xc2", "\x9b", "\n"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		var out strings.Builder
		NewPrinter(&out).Printf("%s %v %v %s", text, errors.New(text), []string{text}, Red.Text(text))
		if !utf8.ValidString(out.String()) || strings.ContainsFunc(out.String(), isUnsafe) {
			t.Fatalf("printed %q", &out)
		}

		out.Reset()
		text = strings.ToValidUTF8(text, "")
		var decoded string
		err := errors.Join(NewPrinter(&out).JSON(text), json.Unmarshal([]byte(out.String()), &decoded))
		if err != nil || decoded != text || strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), isUnsafe) {
			t.Fatalf("JSON %q decodes to %q: %v", &out, decoded, err)
		}
	})
}

func TestTableLinesUpHangul(t *testing.T) {
	var out strings.Builder
	table := (&Printer{writer: &out, columns: func() int { return 32 }}).Table()
	table.Overflow = Cut
	table.Row("회의록", "", "회의 녹취록을 회의록으로 정리합니다")
	table.Row(Green.Text("pdf"), "", 7)
	table.Row("\u1112\u116c", "", "회, as macOS spells it")
	table.Row("x", "", "")
	table.Print()
	want := "회의록  회의 녹취록을 회의록으…\npdf     7\n\u1112\u116c      회, as macOS spells it\nx\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestTableWrapsBetweenWords(t *testing.T) {
	var out strings.Builder
	table := (&Printer{writer: &out, columns: func() int { return 30 }}).Table()
	table.Overflow = Wrap
	table.Row("--yes", "consent needs --accept-signer still")
	table.Print()
	if want := "--yes  consent needs\n       --accept-signer still\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestPicker(t *testing.T) {
	options := []Option{{"번역", "회의 자료를\n번역"}, {"회의록", "minutes"}, {"pdf-forms", "Fills \x1b[2J forms"}}
	keys := map[rune]tea.KeyPressMsg{
		'↓': {Code: tea.KeyDown}, '↑': {Code: tea.KeyUp}, '⏎': {Code: tea.KeyEnter}, '⌫': {Code: tea.KeyBackspace},
		'⎋': {Code: tea.KeyEscape}, ' ': {Code: tea.KeySpace, Text: " "}, '∀': {Code: 'a', Mod: tea.ModCtrl},
	}
	for typed, want := range map[string][]int{
		"⏎":        {0},
		"↑ ↓↓↓↓ ⏎": {0, 2},
		"회ㅇ⏎":      {1}, // a name comes before a description
		"회의∀⏎":     {0, 1},
		"∀∀↓⏎":     {1},
		"PDFF⏎":    {2},
		"번 ⌫min ⏎": {0, 1},
		"zzz ↓⏎":   nil,
		" ⎋⏎":      nil,
	} {
		p := newPicker("Which?", options, false)
		p.Update(tea.WindowSizeMsg{Width: 30, Height: 9})
		for _, r := range typed {
			key, ok := keys[r]
			if !ok {
				key = tea.KeyPressMsg{Code: r, Text: string(r)}
			}
			p.Update(key)
			lines := strings.Split(p.View().Content, "\n")
			if len(lines) > 9 || slices.ContainsFunc(lines, func(line string) bool { return cells(line) > 30 || Escape(line) != line }) {
				t.Errorf("%s: the view does not fit, or is not escaped: %q", typed, lines)
			}
		}
		if p.accepted != (want != nil) || p.accepted && !slices.Equal(p.chosen(), want) {
			t.Errorf("%s: accepted %v with %v, want %v", typed, p.accepted, p.chosen(), want)
		}
	}
}

func TestProgressShowsOnlyLongWorkAndGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		status := &statusLine{writer: &screen, columns: func() int { return 80 }}
		terminal := &Terminal{Out: &Printer{writer: &screen, status: status}, status: status}

		terminal.Progress(Step{Activity: "Quick"})
		time.Sleep(progressDelay / 2)
		terminal.EndProgress()
		time.Sleep(time.Minute)

		terminal.Progress(Step{Activity: "Fetching", Subject: "a\nb", Done: 1, Total: 4})
		time.Sleep(progressDelay + frameInterval/2)
		terminal.Out.Printf("done\n")
		time.Sleep(time.Minute)

		if want := beginFrame + ` ⠋ Fetching [=====               ] 1/4 a\nb` + endFrame + eraseRight + "done\n"; screen.String() != want {
			t.Errorf("got %q, want %q", &screen, want)
		}
	})
}
