package search

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Document is what is searched of one skill.
type Document struct {
	Name        string
	Namespace   string
	Description string
	Text        string
}

// Profile is a document reduced to what an index needs. Making one is most of
// the work of indexing, so it is made once and stored.
type Profile struct {
	// Name is the name's terms, to put an exact match first.
	Name string `json:"name"`
	// Terms is "TERM:WEIGHT TERM:WEIGHT …". One string decodes several times
	// faster than a JSON object does.
	Terms string `json:"terms"`
}

// weightScale turns a weight, which is below 25, into a whole number that fits
// in weightBits.
const weightScale = 32

// Profile returns the document's profile.
func (d Document) Profile() Profile {
	var encoded []string
	for term, weight := range weigh(d) {
		encoded = append(encoded, term+":"+strconv.Itoa(int(math.Ceil(float64(weight*weightScale)))))
	}
	slices.Sort(encoded)
	return Profile{Name: joinTerms(d.Name), Terms: strings.Join(encoded, " ")}
}

func (p Profile) weights() iter.Seq2[string, uint32] {
	return func(yield func(string, uint32) bool) {
		for encoded := range strings.SplitSeq(p.Terms, " ") {
			term, number, _ := strings.Cut(encoded, ":")
			if weight, err := strconv.ParseUint(number, 10, weightBits); err == nil && !yield(term, uint32(weight)) {
				return
			}
		}
	}
}

// weigh returns how strongly a document is about each of its terms. Each field
// saturates by itself, as in BM25, so no amount of repetition in the text
// outweighs a mention in the description.
func weigh(document Document) map[string]float32 {
	const saturation, lengthEffect = 1.2, 0.75
	fields := []struct {
		text         string
		weight       float32
		typicalTerms float32
	}{
		{document.Text, 1, 1000},
		{document.Namespace, 2, 2},
		{document.Description, 6, 40},
		{document.Name, 16, 3},
	}
	weights := map[string]float32{}
	for _, field := range fields {
		counts := make(map[string]float32, len(field.text)/16)
		var length float32
		for term := range terms(field.text) {
			counts[term]++
			length++
		}
		// The floor keeps a very long field from being worth nothing.
		damping := saturation * (1 - lengthEffect + lengthEffect*min(length/field.typicalTerms, 4))
		for term, count := range counts {
			weights[term] += field.weight * count / (count + damping)
		}
	}
	return weights
}

func joinTerms(text string) string { return strings.Join(slices.Collect(terms(text)), " ") }
