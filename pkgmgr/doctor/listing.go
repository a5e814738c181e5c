package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/listing"
)

const (
	// budgetKey is the setting for the share of the context that the listing gets.
	budgetKey          = "skillListingBudgetFraction"
	defaultBudgetShare = 0.01

	// similar is the share of their words that two near-identical descriptions have in common.
	similar = 0.8
)

var (
	overBudget         = rule{"over-budget", check.Warning}
	similarDescription = rule{"similar-description", check.Warning}
)

// Listing is the list of skills and commands that the model is shown, in
// characters. Wide ones, such as Hangul, count double.
type Listing struct {
	Used    int      `json:"used"` // with BuiltIn
	BuiltIn int      `json:"built_in"`
	Budgets []Budget `json:"budgets"`
	Largest []Share  `json:"largest"`
}

// Budget is the room that one size of model gives the listing.
type Budget struct {
	Context string `json:"context"`
	Limit   int    `json:"limit"`
	// NameOnly is what does not fit. Claude Code favours the skills that were
	// used lately, so the number is surer than the names.
	NameOnly []string `json:"name_only"`
}

// Share is the room that one skill or command takes.
type Share struct {
	Name string `json:"name"`
	Used int    `json:"used"`
}

func (e *exam) checkListing() Listing {
	result := Listing{Used: listing.BuiltIn, BuiltIn: listing.BuiltIn, Largest: []Share{}}
	var entries []listing.Entry
	for _, item := range e.items {
		if item.Listed {
			entry := listing.Entry{Name: item.Name, Description: item.Text}
			used := listing.Width(entry.Line() + "\n")
			entries, result.Largest, result.Used = append(entries, entry), append(result.Largest, Share{item.Name, used}), result.Used+used
		}
	}
	slices.SortStableFunc(result.Largest, func(a, b Share) int { return cmp.Compare(b.Used, a.Used) })
	result.Largest = result.Largest[:min(len(entries), 5)]

	var worst Budget
	for _, budget := range []Budget{{"200k", listing.SmallBudget, []string{}}, {"1M", listing.LargeBudget, []string{}}} {
		budget.Limit = int(math.Round(float64(budget.Limit) * e.budgetShare / defaultBudgetShare))
		for i, fits := range listing.Fit(entries, budget.Limit) {
			if !fits {
				budget.NameOnly = append(budget.NameOnly, entries[i].Name)
				worst = budget
			}
		}
		result.Budgets = append(result.Budgets, budget)
	}
	if len(worst.NameOnly) > 0 {
		e.report(overBudget, "", 0,
			fmt.Sprintf("with a context of %s, about %d of %d skills and commands are listed by name only, so they hardly trigger", worst.Context, len(worst.NameOnly), len(entries)),
			"shorten the largest descriptions, set `disable-model-invocation: true` on what you start by hand, or raise "+budgetKey+" in settings.json")
	}
	return result
}

// checkSimilar reports each set of items that the model cannot tell apart.
func (e *exam) checkSimilar() {
	type described struct {
		*Item
		words []int // sorted; numbers compare faster than words
	}
	var items []described
	numbers := make(map[string]int)
	for _, item := range e.items {
		if !item.Listed || item.Document.Text("description") == "" {
			continue
		}
		var words []int
		for word := range strings.FieldsFuncSeq(strings.ToLower(item.Text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
			if numbers[word] == 0 {
				numbers[word] = len(numbers) + 1
			}
			words = append(words, numbers[word])
		}
		slices.Sort(words)
		items = append(items, described{item, slices.Compact(words)})
	}
	for len(items) > 0 {
		first := items[0]
		var twins []string
		items = slices.DeleteFunc(items[1:], func(other described) bool {
			alike := overlap(first.words, other.words) >= similar
			if alike {
				twins = append(twins, other.Name)
			}
			return alike
		})
		if len(twins) > 0 {
			field, _ := first.Document.Field("description")
			e.report(similarDescription, first.Path, field.Line, "its description is nearly the same as that of "+series.Few(twins, 5)+", so the model may load the wrong one",
				"say in each description when to use that one and not the other")
		}
	}
}

// overlap returns the size of the intersection of two sorted sets over that of their union.
func overlap(a, b []int) float64 {
	common := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			common, i, j = common+1, i+1, j+1
		}
	}
	return float64(common) / float64(max(1, len(a)+len(b)-common))
}
