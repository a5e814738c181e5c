package keywords

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFindAgreesWithSearchingForEachWord(t *testing.T) {
	word := rapid.StringMatching(`[ab회]{1,4}`)
	rapid.Check(t, func(t *rapid.T) {
		lists := rapid.SliceOfN(rapid.SliceOfN(word, 0, 4), 1, 4).Draw(t, "lists")
		text := rapid.StringMatching(`[abc회]{0,30}`).Draw(t, "text")
		got, want := make([][]int, len(lists)), make([][]int, len(lists))
		New(lists).Find([]byte(text), func(list, offset int) { got[list] = append(got[list], offset) })
		for offset := range len(text) {
			for i, list := range lists {
				for _, word := range list {
					if strings.HasSuffix(text[:offset+1], word) {
						want[i] = append(want[i], offset)
					}
				}
			}
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
