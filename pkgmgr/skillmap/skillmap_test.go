package skillmap

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func ExampleUpdate() {
	document, _ := Update([]byte("# Notes\n"), []Entry{
		{Name: "minutes", Kind: Command, When: "Write up the last meeting."},
		{Name: "회의록", Kind: Skill, When: "Use when asked for\nmeeting notes."},
	})
	fmt.Print(string(document))
	// Output:
	// # Notes
	//
	// <!-- skillpm:map:begin -->
	// ## Skills and commands
	//
	// `skillpm map` writes this list; edits to it are overwritten.
	//
	// - `회의록`: Use when asked for meeting notes.
	// - `/minutes`: Write up the last meeting.
	// <!-- skillpm:map:end -->
}

func TestPackageTextStaysOnItsLineAndTheRestIsKept(t *testing.T) {
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
		"a", "한", " ", "\n", "\r", "\u2028", "\x00", "\u202e", "```", "@~/.ssh/id_rsa", "<!--", beginMarker, endMarker,
	})), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		before := strings.ReplaceAll("\ufeff# Mine 규칙\n```\n"+beginMarker+"\n```\n", "\n", newline)
		after := newline + "more of mine"
		entries := []Entry{{text.Draw(t, "name"), Skill, text.Draw(t, "when")}}

		updated, err := Update([]byte(before+beginMarker+newline+"old"+newline+endMarker+after), entries)
		if err != nil {
			t.Fatal(err)
		}
		block, keptBefore := strings.CutPrefix(string(updated), before)
		block, keptAfter := strings.CutSuffix(block, after)
		if !keptBefore || !keptAfter || strings.Count(block, newline) != 6 || strings.Count(block, "\n") != 6 ||
			strings.Count(block, "<") != 2 || strings.ContainsAny(block, "@\u202e\u2028") {
			t.Fatalf("got %q", updated)
		}
		if again, err := Update(updated, entries); err != nil || string(again) != string(updated) {
			t.Fatalf("a second update gave %q, %v", again, err)
		}
	})
}

func TestDamageIsAnError(t *testing.T) {
	for document, want := range map[string]string{
		"a\n" + beginMarker + "\nmine":                     "2: the map begins here but has no end",
		endMarker + "\n" + beginMarker:                     "1: the map ends here",
		strings.Repeat(beginMarker+"\n"+endMarker+"\n", 2): "3: the map begins a second time",
		"<!-- skillpm:map:begin --> x":                     "1: the map's marker has been edited",
		"a\n````\n```\n":                                   "2: a code block is never closed",
		"a\n# \xb1\xd4\xc4\xa2\n":                          "2: the file is not UTF-8",
		"a\rb\r":                                           "1: its lines end in CR alone",
		"\xff\xfea\x00":                                    "1: the file is UTF-16",
	} {
		if _, err := Update([]byte(document), []Entry{{Name: "a"}}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", document, err, want)
		}
	}
}

func TestNoEntriesAddNoBlock(t *testing.T) {
	if got, err := Update(nil, nil); got != nil || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALongDescriptionKeepsWhenToUseIt(t *testing.T) {
	long := strings.Repeat("word ", 60)
	if got := shorten(long + "end. Use when asked."); got != "Use when asked." {
		t.Errorf("got %q", got)
	}
	if got := shorten(long); len([]rune(got)) > maxWhen || !strings.HasSuffix(got, "word…") {
		t.Errorf("got %q", got)
	}
}
