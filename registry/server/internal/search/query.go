package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxQueryTerms bounds the work of one query. Further words are ignored.
	maxQueryTerms = 24
	// partialWeight is the worth of a word that only starts with what was asked.
	partialWeight = 0.6
	// exactNameBonus puts the skill that was asked for by name first.
	exactNameBonus = 1000
)

type hit struct {
	entry int32
	score float32
}

// Search returns the best keys for a query, at most limit of them, and how many
// matched in all. Keys for which visible is false are neither returned nor
// counted.
func (x *Index) Search(query string, limit int, visible func(key string) bool) (keys []string, total int) {
	x.mu.RLock()
	defer x.mu.RUnlock()

	wanted := queryTerms(query)
	if len(wanted) == 0 {
		return nil, 0
	}
	scores := make([]float32, 2*len(x.entries))
	sums, ofTerm := scores[:len(x.entries)], scores[len(x.entries):]
	for i, term := range wanted {
		x.score(term, ofTerm)
		for id, score := range ofTerm {
			if score > 0 && (i == 0 || sums[id] > 0) {
				sums[id] += score
			} else {
				sums[id] = 0
			}
		}
	}

	better := func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(x.entries[a.entry].key, x.entries[b.entry].key)
	}
	name := joinTerms(query)
	var best []hit // sorted; most hits are turned away by one comparison with the last
	for id, score := range sums {
		e := &x.entries[id]
		if score == 0 || e.removed || !visible(e.key) {
			continue
		}
		total++
		if e.name == name {
			score += exactNameBonus
		}
		h := hit{int32(id), score}
		if len(best) >= limit && (limit <= 0 || better(h, best[limit-1]) > 0) {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, h, better)
		best = slices.Insert(best, at, h)
		best = best[:min(len(best), limit)]
	}
	for _, h := range best {
		keys = append(keys, x.entries[h.entry].key)
	}
	return keys, total
}

// score fills scores with each entry's worth for one term of a query.
func (x *Index) score(term string, scores []float32) {
	clear(scores)
	found := 0
	add := func(p *postings, worth float32) {
		for _, hit := range p.list {
			id := hit.entry()
			if scores[id] == 0 && !x.entries[id].removed {
				found++
			}
			scores[id] = max(scores[id], worth*float32(hit.weight())/weightScale)
		}
	}
	if p := x.byTerm[term]; p != nil {
		add(p, 1)
	}
	if len(term) >= prefixBytes {
		for _, p := range x.byPrefix[term[:prefixBytes]] {
			if len(p.term) > len(term) && strings.HasPrefix(p.term, term) {
				add(p, partialWeight)
			}
		}
	}
	rarity := float32(math.Log(1 + (float64(len(x.byKey)-found)+0.5)/(float64(found)+0.5)))
	for id := range scores {
		scores[id] *= rarity
	}
}

// queryTerms returns the terms that a match must have.
func queryTerms(query string) []string {
	var wanted []string
	for word, kind := range words(query) {
		if kind == spaced {
			wanted = append(wanted, stem(word))
			continue
		}
		parts := slices.Collect(pairs(withoutParticle(word)))
		// The last part is one character, which the pair before it covers.
		wanted = append(wanted, parts[:max(1, len(parts)-1)]...)
	}
	// A particle written straight after a foreign word, as in "PDF를", is a word of its own.
	if content := slices.DeleteFunc(slices.Clone(wanted), isParticle); len(content) > 0 {
		wanted = content
	}
	return wanted[:min(len(wanted), maxQueryTerms)]
}

// particles are the commonest Korean endings of a noun, longest first.
const particles = "에서 으로 에게 을 를 은 는 이 가 의 에 로 와 과 도"

func isParticle(word string) bool {
	return slices.Contains(strings.Fields(particles), word)
}

// withoutParticle lets 회의록을 find 회의록. It leaves two syllables at least,
// because the 의 of 회의 is no ending. Cutting a syllable that was not one only
// widens the search.
func withoutParticle(word string) string {
	for particle := range strings.FieldsSeq(particles) {
		if noun, ok := strings.CutSuffix(word, particle); ok && utf8.RuneCountInString(noun) >= 2 {
			return noun
		}
	}
	return word
}
