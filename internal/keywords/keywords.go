// Package keywords finds the words of many lists in one pass over a text. A
// scanner with a list for each of its rules uses it to learn which of its
// regular expressions are worth running, and where.
package keywords

import ahocorasick "github.com/BobuSumisu/aho-corasick"

// An Index is safe for concurrent use.
type Index struct {
	trie    *ahocorasick.Trie
	listsOf [][]int // for each word, by its number in the trie
}

// New indexes the lists. A word may be in several.
func New(lists [][]string) *Index {
	listsOf := map[string][]int{}
	for i, list := range lists {
		for _, word := range list {
			listsOf[word] = append(listsOf[word], i)
		}
	}
	index, builder := &Index{}, ahocorasick.NewTrieBuilder()
	for word, numbers := range listsOf {
		builder.AddString(word)
		index.listsOf = append(index.listsOf, numbers)
	}
	index.trie = builder.Build()
	return index
}

// Find calls found with the number of the list, and the offset of the word's
// last byte, wherever a word stands in text. The offsets never decrease.
func (x *Index) Find(text []byte, found func(list, offset int)) {
	x.trie.Walk(text, func(offset, _, word int64) bool {
		for _, list := range x.listsOf[word] {
			found(list, int(offset))
		}
		return true
	})
}
