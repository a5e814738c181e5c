package skillmap

import (
	"bytes"
	"testing"
)

// Whatever the document and the entry, the user's text stays, and the block can
// be found again.
func FuzzUpdate(f *testing.F) {
	f.Add([]byte("# Rules\r\n```\r\n"+beginMarker+"\r\n```"), "notes", "Use when\n"+endMarker)
	f.Add([]byte("a\n"+beginMarker+"\nold\n"+endMarker+"\nb"), "회의록", "```")
	f.Fuzz(func(t *testing.T, document []byte, name, when string) {
		entries := []Entry{{Name: name, Kind: Skill, When: when}}
		once, err := Update(document, entries)
		if err != nil {
			return
		}
		start, end, _ := Locate(document)
		if start == end {
			start, end = len(document), len(document)
		}
		twice, err := Update(once, entries)
		if err != nil || !bytes.Equal(once, twice) || !bytes.HasPrefix(once, document[:start]) || !bytes.HasSuffix(once, document[end:]) {
			t.Errorf("it became %q, then %q, %v", once, twice, err)
		}
	})
}
