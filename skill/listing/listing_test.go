package listing_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skillpm/skillpm/skill/listing"
)

func ExampleFit() {
	fmt.Println(listing.Fit([]listing.Entry{
		{Name: "long", Description: strings.Repeat("x", 900)},
		{Name: "korean", Description: strings.Repeat("가", 500)},
		{Name: "short", Description: "Takes notes."},
	}, listing.SmallBudget))
	// Output: [true false true]
}

func TestTextIsCutByCharacters(t *testing.T) {
	text := listing.Entry{Description: strings.Repeat("가", 1500), WhenToUse: strings.Repeat("나", 100)}.Text()
	if utf8.RuneCountInString(text) != listing.MaxText || !strings.HasSuffix(text, "나…") {
		t.Errorf("got %d characters, ending in %q", utf8.RuneCountInString(text), text[len(text)-6:])
	}
}
