package resolve_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
)

const randomGraphs = 1500

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// randomProblem has cycles, yanks, pre-releases, two sources for a name, pins of
// each mode and fixed roots, and is small enough to solve by trying everything.
func randomProblem(seed uint64) (*catalog, resolve.Request) {
	random := rand.New(rand.NewPCG(seed, 0))
	sources := []string{"a", "b", "c", "d", "e", "other/e"}
	versions := []string{"1.0.0", "1.1.0", "2.0.0-rc.1", "2.0.0"}
	wish := func(source string) string {
		return " " + source + "@" + pick(random, "", "", "", "^1", "^2", ">=1.1", "1.0.0", ">=1.0.0-0")
	}
	wishes := func() (words string) {
		for range random.IntN(3) {
			words += wish(pick(random, sources...))
		}
		return words
	}
	var lines []string
	var roots, pins string
	for i, source := range sources {
		for _, version := range versions {
			if random.IntN(6) > 0 {
				lines = append(lines, source+"@"+version+wishes()+pick(random, "", "", "", "", "", "", " yanked"))
			}
		}
		if i == 0 || i < 5 && random.IntN(3) == 0 {
			roots += wish(source)
		}
		if random.IntN(3) == 0 {
			pins += " " + pick(random, "", "", "=", "+") + source + "@" + pick(random, versions...)
		}
	}
	r := request(roots, pins)
	for range pick(random, 0, 0, 0, 0, 1, 2) {
		pick(random, &r.Roots[0], &r.Roots[len(r.Roots)-1]).Fixed = &resolve.Fixed{
			Version:      pick(random, nil, semver.MustParse("1.1.0")),
			Dependencies: requirements(wishes()),
		}
	}
	return newCatalog(lines...), r
}

// option is one way to fill a name.
type option struct {
	source       string
	version      *semver.Version
	fixed        bool
	dependencies []resolve.Requirement
}

func options(c *catalog, r resolve.Request, need resolve.Requirement) (all []option) {
	for _, root := range r.Roots {
		if root.Name == need.Name && root.Fixed != nil {
			return []option{{root.Source, root.Fixed.Version, true, root.Fixed.Dependencies}}
		}
	}
	if pin := r.Locked[need.Name]; pin.Source == need.Source {
		all = append(all, option{pin.Source, pin.Version, false, c.releases[pin.Source+"@"+pin.Version.String()].Dependencies})
	}
	for _, version := range c.versions[need.Source] {
		if release := c.releases[need.Source+"@"+version.String()]; !release.Yanked {
			all = append(all, option{need.Source, version, false, release.Dependencies})
		}
	}
	return all
}

// need is a requirement, and whether it is a root's.
type need struct {
	resolve.Requirement
	isRoot bool
}

// metBy states the rules again, without the resolver's code.
func (n need) metBy(o option, r resolve.Request) bool {
	if o.fixed && (n.isRoot || o.version == nil) {
		return true
	}
	text := n.Range.String()
	if text == "" {
		text = "*"
	}
	constraints, _ := semver.NewConstraint(text)
	constraints.IncludePrerelease = !n.isRoot && slices.ContainsFunc(r.Roots, func(root resolve.Root) bool { return root.Name == n.Name })
	return (o.fixed || o.source == n.Source) && constraints.Check(o.version)
}

// everySolution calls found with each way to meet needs[next:] and what follows.
func everySolution(c *catalog, r resolve.Request, needs []need, next int, chosen map[string]option, found func(map[string]option, []need)) {
	if next == len(needs) {
		found(chosen, needs)
		return
	}
	n := needs[next]
	if o, ok := chosen[n.Name]; ok {
		if n.metBy(o, r) {
			everySolution(c, r, needs, next+1, chosen, found)
		}
		return
	}
	for _, o := range options(c, r, n.Requirement) {
		more := slices.Clone(needs)
		for _, dependency := range o.dependencies {
			more = append(more, need{dependency, false})
		}
		chosen[n.Name] = o
		everySolution(c, r, more, next, chosen, found)
		delete(chosen, n.Name)
	}
}

// frozenMoves reports whether a frozen skill moved, and whether each that did was
// pushed by a range.
func frozenMoves(r resolve.Request, chosen map[string]option, needs []need) (moved, pushed bool) {
	for name, o := range chosen {
		pin := r.Locked[name]
		if pin.Mode != resolve.Frozen || o.fixed || pin.Source != o.source || pin.Version.Equal(o.version) {
			continue
		}
		moved = true
		if !slices.ContainsFunc(needs, func(n need) bool {
			return n.Name == name && !n.metBy(option{source: pin.Source, version: pin.Version}, r)
		}) {
			return true, false
		}
	}
	return moved, true
}

func TestAgreesWithBruteForce(t *testing.T) {
	solved := 0
	for seed := range uint64(randomGraphs) {
		c, r := randomProblem(seed)
		var needs []need
		for _, root := range r.Roots {
			needs = append(needs, need{root.Requirement, true})
		}
		var (
			valid     []string
			mustSolve bool
			newest    *semver.Version // that the first root has in any solution
		)
		everySolution(c, r, needs, 0, map[string]option{}, func(chosen map[string]option, needs []need) {
			moved, pushed := frozenMoves(r, chosen, needs)
			if !pushed {
				return
			}
			mustSolve = mustSolve || !moved
			choices := map[string]resolve.Choice{}
			for name, o := range chosen {
				choices[name] = resolve.Choice{Source: o.source, Version: o.version}
			}
			valid = append(valid, outcome(choices, nil))
			if version := chosen["a"].version; version != nil && (newest == nil || version.GreaterThan(newest)) {
				newest = version
			}
		})

		choices, err := resolve.Resolve(t.Context(), c, r)
		_, isConflict := errors.AsType[*resolve.Conflict](err)
		switch got := outcome(choices, err); {
		case err != nil && (mustSolve || !isConflict), err == nil && !slices.Contains(valid, got):
			t.Fatalf("seed %d: got %s; the solutions are\n%s", seed, got, strings.Join(valid, "\n"))
		case err == nil && len(r.Locked) == 0 && newest != nil && !choices["a"].Version.Equal(newest):
			t.Fatalf("seed %d: got %s, but a could be %s", seed, got, newest)
		case err == nil:
			solved++
		}
		if len(slices.Compact(slices.Sorted(slices.Values(c.calls)))) != len(c.calls) {
			t.Fatalf("seed %d: something was asked twice: %s", seed, c.asked())
		}
	}
	if solved < randomGraphs/4 || solved > randomGraphs*3/4 {
		t.Errorf("%d of %d graphs have a solution; the test needs plenty of each kind", solved, randomGraphs)
	}
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func TestOrderOfInputDoesNotMatter(t *testing.T) {
	for seed := range uint64(randomGraphs) {
		c, r := randomProblem(seed)
		want := outcome(resolve.Resolve(t.Context(), c, r))

		random := rand.New(rand.NewPCG(seed, 1))
		shuffle(random, r.Roots)
		for _, versions := range c.versions {
			shuffle(random, versions)
		}
		for _, release := range c.releases {
			shuffle(random, release.Dependencies)
		}
		if got := outcome(resolve.Resolve(t.Context(), c, r)); got != want {
			t.Fatalf("seed %d: got\n%s\nand, before shuffling,\n%s", seed, got, want)
		}
	}
}

func TestResultOnceLockedStaysAndNeedsNoList(t *testing.T) {
	for seed := range uint64(randomGraphs) {
		c, r := randomProblem(seed)
		choices, err := resolve.Resolve(t.Context(), c, r)
		if err != nil {
			continue
		}
		c.calls, r.Locked = nil, map[string]resolve.Pin{}
		for name, choice := range choices {
			r.Locked[name] = resolve.Pin{Source: choice.Source, Version: choice.Version}
		}
		got := outcome(resolve.Resolve(t.Context(), c, r))
		if listed := slices.ContainsFunc(c.calls, func(call string) bool { return !strings.Contains(call, "@") }); listed || got != outcome(choices, nil) {
			t.Fatalf("seed %d: %s became %s after asking for %s", seed, outcome(choices, nil), got, c.asked())
		}
	}
}
