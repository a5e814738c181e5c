package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
)

// Conflict says why there is no solution. Of the dead ends that the search met,
// it tells the one among the most preferred versions. Its message has a line
// for each chain of who wants what.
type Conflict struct {
	Name string // the skill that cannot be had

	demands    []*demand
	twoSources bool
	// provisional marks a demand that the version chosen for Name does not meet.
	// That explains nothing until Name's other versions have been tried.
	provisional bool

	// What Name has to offer.
	only   *candidate // if it is fixed or frozen
	passed passedOver
}

// explain returns why no version fits s, given why each candidate failed.
func explain(s *slot, passed passedOver, failures []*Conflict) *Conflict {
	demands := slices.Clone(passed.excluders)
	for _, failure := range failures {
		if !failure.provisional || failure.Name != s.name {
			return failure // a version would have fitted, but for this
		}
		demands = append(demands, failure.demands...)
	}
	conflict := &Conflict{Name: s.name, demands: demands, passed: passed}
	switch {
	case s.fixed != nil:
		conflict.only = s.candidate(s.fixed.Version, Release{})
	case s.rank == rankFrozen:
		conflict.only = s.candidate(s.pin.Version, Release{})
	}
	if len(demands) == 0 || conflict.only != nil {
		conflict.demands = slices.Insert(demands, 0, s.demands[0])
	}
	return conflict
}

// maxShown bounds the chains and the versions in a message.
const maxShown = 6

func (c *Conflict) Error() string {
	var chains []string
	for _, d := range c.demands {
		if chain := c.chain(d); !slices.Contains(chains, chain) {
			chains = append(chains, chain)
		}
	}
	return c.headline(len(chains)) + ":\n  " + strings.Join(abridged(chains), "\n  ")
}

func (c *Conflict) headline(chains int) string {
	yanked := c.matching(c.passed.yanked, (*demand).allows)
	spanned := c.matching(c.passed.listed, func(d *demand, version *semver.Version) bool {
		return version.Prerelease() != "" && d.Range.Spans(version)
	})
	switch {
	case c.twoSources:
		return fmt.Sprintf("%s is wanted from two sources, and a scope holds one skill of a name", c.Name)
	case c.only != nil:
		return fmt.Sprintf("%s is held at %s, which does not suit all that want it", c.Name, c.only.label)
	case yanked != "":
		return fmt.Sprintf("only yanked versions of %s match (%s)", c.Name, yanked)
	case len(c.passed.listed) == 0:
		return fmt.Sprintf("%s has no versions", c.demands[0].Source)
	case chains > 1:
		return fmt.Sprintf("no version of %s suits all that want it", c.Name)
	case spanned != "":
		return fmt.Sprintf("only pre-releases of %s match (%s), and the range does not name one", c.Name, spanned)
	}
	all := c.matching(c.passed.listed, func(*demand, *semver.Version) bool { return true })
	return fmt.Sprintf("no version of %s matches (it has %s)", c.Name, all)
}

// matching lists the versions that pass test for every demand.
func (c *Conflict) matching(versions []*semver.Version, test func(*demand, *semver.Version) bool) string {
	var labels []string
	for _, version := range versions {
		if !slices.ContainsFunc(c.demands, func(d *demand) bool { return !test(d, version) }) {
			labels = append(labels, version.String())
		}
	}
	return strings.Join(abridged(labels), ", ")
}

func abridged(items []string) []string {
	if len(items) <= maxShown {
		return items
	}
	return append(items[:maxShown:maxShown], fmt.Sprintf("and %d more", len(items)-maxShown))
}

// chain words the path from a root to d, as in "skills.yaml wants notes ^1.2,
// and notes 1.2.0 wants glossary ^1.0".
func (c *Conflict) chain(d *demand) string {
	var links []string
	for link := d; ; link = link.from.reason {
		wanted := strings.TrimSpace(link.Name + " " + link.Range.text)
		if link == d && (c.twoSources || c.only != nil && d.from == nil) {
			wanted += " from " + d.Source
		}
		if link.from == nil {
			links = append(links, cmp.Or(link.root, "the scope")+" wants "+wanted)
			break
		}
		who := strings.TrimSpace(link.from.name + " " + link.from.label)
		if link.from.frozen {
			who += " (locked)"
		}
		links = append(links, who+" wants "+wanted)
	}
	slices.Reverse(links)
	return strings.Join(links, ", and ")
}

// frozen returns the frozen skills that have a part in the conflict.
func (c *Conflict) frozen() []string {
	var names []string
	if c.only != nil && c.only.frozen {
		names = append(names, c.Name)
	}
	for _, d := range c.demands {
		for from := d.from; from != nil; from = from.reason.from {
			if from.frozen {
				names = append(names, from.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Conflict) withHint() error {
	err := fault.New("%w", c)
	switch frozen := c.frozen(); {
	case c.twoSources:
		return err.Hint("remove one of them, or install the one that you asked for under another name with --as")
	case len(frozen) > 0:
		return err.Hint("let %s move too, with `skillpm update`", strings.Join(frozen, " and "))
	case !slices.ContainsFunc(c.demands, func(d *demand) bool { return d.from != nil }):
		return err.Hint("ask for a version that is available; `skillpm info %s` lists them", c.demands[0].Source)
	}
	return err.Hint("ask for another version of a skill at the start of a chain, or remove it")
}
