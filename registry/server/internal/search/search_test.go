package search_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/registry/server/internal/search"
)

func everything(string) bool { return true }

func ExampleIndex() {
	var index search.Index
	index.Put("acme/minutes", search.Document{Name: "minutes", Description: "주간 회의록을 쓴다"}.Profile())
	index.Put("acme/glossary", search.Document{Name: "glossary", Description: "용어를 설명한다"}.Profile())
	fmt.Println(index.Search("회의", 10, everything))
	// Output: [acme/minutes] 1
}

func TestWhatAQueryFinds(t *testing.T) {
	var index search.Index
	for name, document := range map[string]search.Document{
		"pdf":           {Description: "PDF를 합치고 나눈다"},
		"pdf-forms":     {Description: "Fills in PDF forms. PDF, PDF and more PDF."},
		"meeting-notes": {Description: "주간회의록을 정리한다", Text: "Write the minutes."},
		"agenda":        {Description: "Plans a meeting.", Text: "議事録を作る"},
		"spam":          {Description: "Something else.", Text: strings.Repeat("meeting ", 5000)},
	} {
		document.Name = name
		index.Put(name, document.Profile())
	}
	for query, want := range map[string]string{
		"meeting":             "meeting-notes agenda spam",
		"meet":                "meeting-notes agenda spam",
		"MEETINGS note":       "meeting-notes",
		"meeting payroll":     "",
		"ｐｄｆ":                 "pdf pdf-forms",
		"pdf를":                "pdf pdf-forms",
		"회의":                  "meeting-notes",
		"회의록에서":               "meeting-notes",
		norm.NFD.String("회의"): "meeting-notes",
		"록":                   "meeting-notes",
		"회사":                  "",
		"議事":                  "agenda",
		`"*( OR \`:            "",
		"":                    "",
	} {
		found, total := index.Search(query, 10, everything)
		if got := strings.Join(found, " "); got != want || total != len(found) {
			t.Errorf("%q finds %q (%d), want %q", query, got, total, want)
		}
	}
}

// However an index came to hold its documents, it answers as a fresh one does,
// and a limit only cuts the answer short.
func TestEditsLeaveNoTrace(t *testing.T) {
	word := rapid.SampledFrom([]string{"plan", "planet", "notes", "회의", "회의록", "록", "x"})
	text := rapid.Map(rapid.SliceOfN(word, 0, 5), func(words []string) string { return strings.Join(words, " ") })
	rapid.Check(t, func(t *rapid.T) {
		var edited, fresh search.Index
		documents := map[string]search.Document{}
		for range rapid.IntRange(0, 40).Draw(t, "edits") {
			key := fmt.Sprint(rapid.IntRange(0, 12).Draw(t, "key"))
			if rapid.IntRange(0, 3).Draw(t, "delete") == 0 {
				delete(documents, key)
				edited.Delete(key)
				continue
			}
			documents[key] = search.Document{Name: word.Draw(t, "name"), Text: text.Draw(t, "text")}
			edited.Put(key, documents[key].Profile())
		}
		for _, key := range slices.Sorted(maps.Keys(documents)) {
			fresh.Put(key, documents[key].Profile())
		}
		query, limit := text.Draw(t, "query"), rapid.IntRange(0, 5).Draw(t, "limit")
		want, _ := fresh.Search(query, 100, everything)
		got, total := edited.Search(query, limit, everything)
		if total != len(want) || !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("got %v of %d, want the first %d of %v", got, total, limit, want)
		}
	})
}

func FuzzATextFindsItself(f *testing.F) {
	for _, seed := range []string{"meeting notes", "회의록을 PDF로", "\xff가", "İstanbul ǅ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var index search.Index
		index.Put("key", search.Document{Text: "anchor " + text}.Profile())
		if _, total := index.Search("anchor "+text, 1, everything); total != 1 {
			t.Errorf("%q does not find itself", text)
		}
	})
}
