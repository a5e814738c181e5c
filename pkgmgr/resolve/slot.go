package resolve

import (
	"iter"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// slot is a name in the scope: what is asked of it, and what it holds for now.
type slot struct {
	name    string
	pin     Pin // without a version if the name is not locked
	fixed   *Fixed
	demands []*demand // oldest first; the first decides the source
	rank    rank
	chosen  *candidate
	scouted bool
	trouble int // how often it has run out of versions, once the search is impatient
}

// demand is a requirement, and who makes it.
type demand struct {
	Requirement
	root string     // for a root, its By
	from *candidate // for a dependency
	// onRoot marks a dependency on a name that is also a root. Whether that name
	// may be a pre-release is then for the root alone to say.
	onRoot bool
}

func (d *demand) allows(version *semver.Version) bool {
	if d.onRoot {
		return version == nil || d.Range.Spans(version)
	}
	return d.Range.Allows(version)
}

// candidate is a version that a slot could hold.
type candidate struct {
	identity
	Release
	version *semver.Version
	reason  *demand // why its name is needed at all
	frozen  bool
}

// identity tells candidates apart across the whole search.
type identity struct{ name, source, label string }

// rank orders the slots that wait. One that is filled earlier gets its way, and
// the later ones must fit around it.
type rank int

const (
	rankFixed rank = iota
	rankUpdate
	rankPreferred
	rankFree
	// Frozen slots go last, by when each range that could move one is known.
	rankFrozen
)

func (s *slot) source() string { return s.demands[0].Source }

// lockedVersion returns the pin's version, if it is of the source in demand.
func (s *slot) lockedVersion() *semver.Version {
	if s.pin.Source != s.source() {
		return nil
	}
	return s.pin.Version
}

// push adds a demand. It returns the rank that pop must restore.
func (s *slot) push(d *demand) rank {
	before := s.rank
	s.demands = append(s.demands, d)
	switch locked := s.lockedVersion(); {
	case s.fixed != nil:
		s.rank = rankFixed
	case s.pin.Mode == Update:
		s.rank = rankUpdate
	case locked == nil || !d.allows(locked):
		s.rank = rankFree
	case len(s.demands) > 1: // an earlier demand may have ruled the lock out
	case s.pin.Mode == Frozen:
		s.rank = rankFrozen
	default:
		s.rank = rankPreferred
	}
	return before
}

func (s *slot) pop(before rank) {
	s.demands, s.rank = s.demands[:len(s.demands)-1], before
}

// excluder returns the oldest demand that rules version out, or nil. Blaming
// the oldest lets the search jump furthest.
func (s *slot) excluder(version *semver.Version) *demand {
	for _, d := range s.demands {
		if !d.allows(version) {
			return d
		}
	}
	return nil
}

// passedOver records why versions were not candidates.
type passedOver struct {
	listed    []*semver.Version
	yanked    []*semver.Version
	excluders []*demand
}

// candidates yields the versions that the demands allow, best first. It asks the
// catalog nothing before it must, so a lock that holds needs no list.
func (s *slot) candidates(catalog *memo, passed *passedOver) iter.Seq2[*candidate, error] {
	return func(yield func(*candidate, error) bool) {
		if s.fixed != nil {
			// Other fixed roots may have asked for it already. Its own demand is first.
			if i := slices.IndexFunc(s.demands[1:], func(d *demand) bool { return !d.allows(s.fixed.Version) }); i >= 0 {
				passed.excluders = append(passed.excluders, s.demands[1+i])
			} else {
				yield(s.candidate(s.fixed.Version, Release{Dependencies: sortedRequirements(s.fixed.Dependencies)}), nil)
			}
			return
		}
		locked := s.lockedVersion()
		var lastResort *candidate
		for version, err := range s.versions(catalog, passed) {
			if err != nil {
				yield(nil, err)
				return
			}
			if d := s.excluder(version); d != nil {
				passed.excluders = append(passed.excluders, d)
				continue
			}
			switch release, err := catalog.release(s.source(), version); {
			case err != nil:
				yield(nil, err)
				return
			case release.Yanked && version != locked:
				passed.yanked = append(passed.yanked, version)
			case release.Yanked && s.pin.Mode == Update:
				lastResort = s.candidate(version, release)
			case !yield(s.candidate(version, release), nil):
				return
			}
		}
		if lastResort != nil {
			yield(lastResort, nil)
		}
	}
}

// versions yields each version in the order in which it should be tried.
func (s *slot) versions(catalog *memo, passed *passedOver) iter.Seq2[*semver.Version, error] {
	return func(yield func(*semver.Version, error) bool) {
		locked := s.lockedVersion()
		if locked != nil && s.pin.Mode != Update && (!yield(locked, nil) || s.rank == rankFrozen) {
			return
		}
		versions, err := catalog.versions(s.source())
		if err != nil {
			yield(nil, err)
			return
		}
		passed.listed = versions
		if locked != nil {
			versions = slices.DeleteFunc(slices.Clone(versions), func(v *semver.Version) bool { return v.String() == locked.String() })
			if s.pin.Mode == Update {
				i, _ := slices.BinarySearchFunc(versions, locked, newestFirst)
				versions = slices.Insert(versions, i, locked)
			}
		}
		for _, version := range versions {
			if !yield(version, nil) {
				return
			}
		}
	}
}

func (s *slot) candidate(version *semver.Version, release Release) *candidate {
	c := &candidate{identity: identity{name: s.name, source: s.source()}, Release: release, version: version, reason: s.demands[0], frozen: s.rank == rankFrozen}
	if version != nil {
		c.label = version.String()
	}
	return c
}

func (s *slot) choice() Choice {
	choice := Choice{Source: s.source(), Version: s.chosen.version, Fixed: s.fixed != nil, Yanked: s.chosen.Yanked}
	for _, dependency := range s.chosen.Dependencies {
		choice.Dependencies = append(choice.Dependencies, dependency.Name)
	}
	choice.Dependencies = slices.Compact(choice.Dependencies)
	return choice
}
