// Package search ranks skills by their names, descriptions and text.
//
// It is an inverted index in memory, scored with BM25. A skill matches if it
// has every word of the query, whole or as the start of a longer word. Korean,
// Chinese and Japanese are indexed as overlapping pairs of characters, so a
// word is found inside a compound and before any ending: 회의 finds 주간회의록을.
//
// The registry refills the index at every start from each skill's stored
// [Profile], and a query is a few passes over arrays.
package search

import (
	"slices"
	"strings"
	"sync"
)

// Index finds keys by the words of their documents. The zero Index is empty,
// and safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	entries  []entry // by posting.entry; a removed one keeps its place until compact
	byKey    map[string]int32
	byTerm   map[string]*postings
	byPrefix map[string][]*postings // the terms that start with the same prefixBytes
}

// prefixBytes is the shortest start of a word that finds it: three Latin
// letters, or one Hangul syllable.
const prefixBytes = 3

type entry struct {
	key     string
	name    string
	removed bool
}

type postings struct {
	term string
	list []posting
}

// posting says how strongly an entry is about a term. Postings are most of a
// registry's memory, so each is packed into four bytes, with room for four
// million entries.
type posting uint32

const weightBits = 10

func newPosting(entry int32, weight uint32) posting {
	return posting(uint32(entry)<<weightBits | weight)
}

func (p posting) entry() int32   { return int32(p >> weightBits) }
func (p posting) weight() uint32 { return uint32(p) & (1<<weightBits - 1) }

// Put adds a document's profile, in place of any other under that key.
func (x *Index) Put(key string, profile Profile) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byKey == nil {
		x.byKey, x.byTerm, x.byPrefix = map[string]int32{}, map[string]*postings{}, map[string][]*postings{}
	}
	x.remove(key)
	id := int32(len(x.entries))
	x.entries = append(x.entries, entry{key: key, name: profile.Name})
	x.byKey[key] = id
	for term, weight := range profile.weights() {
		p := x.byTerm[term]
		if p == nil {
			p = &postings{term: strings.Clone(term)} // or the term would keep its whole document in memory
			x.register(p)
		}
		p.list = append(p.list, newPosting(id, weight))
	}
}

// Delete removes the document under a key, if there is one.
func (x *Index) Delete(key string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(key)
}

func (x *Index) register(p *postings) {
	x.byTerm[p.term] = p
	if len(p.term) >= prefixBytes {
		prefix := p.term[:prefixBytes]
		x.byPrefix[prefix] = append(x.byPrefix[prefix], p)
	}
}

func (x *Index) remove(key string) {
	id, ok := x.byKey[key]
	if !ok {
		return
	}
	delete(x.byKey, key)
	x.entries[id] = entry{removed: true}
	if removed := len(x.entries) - len(x.byKey); removed > len(x.byKey)/4 {
		x.compact()
	}
}

// compact drops removed entries and the terms that only they had.
func (x *Index) compact() {
	renumbered := make([]int32, len(x.entries))
	kept := make([]entry, 0, len(x.byKey))
	for old, e := range x.entries {
		if !e.removed {
			renumbered[old] = int32(len(kept))
			x.byKey[e.key] = int32(len(kept))
			kept = append(kept, e)
		}
	}
	all := x.byTerm
	x.byTerm, x.byPrefix = make(map[string]*postings, len(all)), map[string][]*postings{}
	for _, p := range all {
		p.list = slices.DeleteFunc(p.list, func(hit posting) bool { return x.entries[hit.entry()].removed })
		for i, hit := range p.list {
			p.list[i] = newPosting(renumbered[hit.entry()], hit.weight())
		}
		if len(p.list) > 0 {
			x.register(p)
		}
	}
	x.entries = kept
}
