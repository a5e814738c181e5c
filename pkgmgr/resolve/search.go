package resolve

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
)

// ErrTooComplex means that the search gave up at MaxSteps or MaxSkills. There
// may be a solution all the same.
var ErrTooComplex = errors.New("the dependencies are too tangled to resolve")

// maxLearned bounds the dead ends kept for one candidate, and so a step's cost.
const maxLearned = 128

// patience is the number of steps for which slots keep their natural order, in
// which roots get their way before dependencies. After it, the slots that fail
// go first, so that a dead end shows before hundreds of others are filled again.
const patience = 20_000

type search struct {
	ctx    context.Context
	memo   *memo
	locked map[string]Pin

	slots   map[string]*slot
	needed  []*slot // those in demand, in the order in which they came to be
	learned map[identity][]*deadEnd
	steps   int
}

// deadEnd is a set of choices that no solution has all of, and one reason why.
type deadEnd struct {
	blamed   map[identity]bool
	conflict *Conflict
}

// blame adds choices to the set. A root's demand comes from none, which is nil.
func (e *deadEnd) blame(choices ...*candidate) *deadEnd {
	for _, c := range choices {
		if c != nil {
			e.blamed[c.identity] = true
		}
	}
	return e
}

func newDeadEnd(conflict *Conflict) *deadEnd {
	return &deadEnd{blamed: map[identity]bool{}, conflict: conflict}
}

func (s *search) slot(name string) *slot {
	if s.slots[name] == nil {
		s.slots[name] = &slot{name: name, pin: s.locked[name]}
	}
	return s.slots[name]
}

func (s *search) addRoots(roots []Root) *Conflict {
	roots = slices.SortedFunc(slices.Values(roots), func(a, b Root) int {
		return cmp.Or(compareRequirements(a.Requirement, b.Requirement), cmp.Compare(a.By, b.By))
	})
	for _, root := range roots {
		target, d := s.slot(root.Name), &demand{Requirement: root.Requirement, root: root.By}
		if len(target.demands) == 0 {
			s.needed = append(s.needed, target)
		} else if target.source() != root.Source || target.fixed != nil || root.Fixed != nil {
			return &Conflict{Name: root.Name, demands: []*demand{target.demands[0], d}, twoSources: true}
		}
		target.fixed = root.Fixed
		target.push(d)
	}
	return nil
}

// solve fills every slot that is in demand. If it cannot, it leaves them as
// they were and returns the dead end.
func (s *search) solve() (*deadEnd, error) {
	next := s.next()
	if next == nil {
		return nil, nil
	}
	if !next.scouted {
		s.scout()
	}
	var (
		passed    passedOver
		conflicts []*Conflict
		exhausted = newDeadEnd(nil)
	)
	for c, err := range next.candidates(s.memo, &passed) {
		if err != nil {
			return nil, err
		}
		end, err := s.try(next, c)
		if err != nil || end == nil || !end.blamed[c.identity] {
			return end, err // solved, or no other version of this name would help
		}
		maps.Copy(exhausted.blamed, end.blamed)
		delete(exhausted.blamed, c.identity)
		conflicts = append(conflicts, end.conflict)
	}

	// The demands that narrowed the choice share the blame. If none did, the one
	// that brought the name in must take it.
	for _, d := range passed.excluders {
		exhausted.blame(d.from)
	}
	if len(passed.excluders) == 0 {
		exhausted.blame(next.demands[0].from)
	}
	if s.steps > patience {
		next.trouble++
	}
	exhausted.conflict = explain(next, passed, conflicts)
	return exhausted, nil
}

// next returns the empty slot of the lowest rank that has given the most trouble
// or, among equals, has waited longest.
func (s *search) next() (best *slot) {
	for _, waiting := range s.needed {
		if waiting.chosen == nil && (best == nil || waiting.rank < best.rank || waiting.rank == best.rank && waiting.trouble > best.trouble) {
			best = waiting
		}
	}
	return best
}

// scout starts to fetch the first choice of each slot that has not had it done.
// It is put off until the search reaches one of them, by when most ranges on
// them are known, so that few of the guesses are wrong.
func (s *search) scout() {
	var copies []slot
	for _, waiting := range s.needed {
		if !waiting.scouted {
			waiting.scouted = true
			snapshot := *waiting
			snapshot.demands = slices.Clone(waiting.demands)
			copies = append(copies, snapshot)
		}
	}
	s.memo.scout(copies)
}

// try puts c in its slot and solves the rest.
func (s *search) try(into *slot, c *candidate) (end *deadEnd, err error) {
	if err := s.step(); err != nil {
		return nil, err
	}
	into.chosen = c
	if known := s.recall(c); known != nil {
		into.chosen = nil
		return known, nil
	}

	neededBefore := len(s.needed)
	var ranksBefore []rank
	for _, dependency := range c.Dependencies {
		target := s.slot(dependency.Name)
		d := &demand{Requirement: dependency, from: c, onRoot: len(target.demands) > 0 && target.demands[0].from == nil}
		if end = clash(target, d); end != nil {
			break
		}
		if len(target.demands) == 0 {
			s.needed = append(s.needed, target)
		}
		ranksBefore = append(ranksBefore, target.push(d))
	}
	if end == nil {
		if end, err = s.solve(); end == nil {
			return nil, err
		}
	}

	for i, before := range slices.Backward(ranksBefore) {
		s.slots[c.Dependencies[i].Name].pop(before)
	}
	s.needed, into.chosen = s.needed[:neededBefore], nil
	if end.blamed[c.identity] {
		known := s.learned[c.identity]
		s.learned[c.identity] = append(known[max(0, len(known)+1-maxLearned):], end)
	}
	return end, nil
}

func (s *search) step() error {
	const hint = "narrow some ranges in skills.yaml, or install fewer skills at a time"
	switch s.steps++; {
	case s.steps > MaxSteps:
		return fault.New("%w: the limit of %d tries is spent", ErrTooComplex, MaxSteps).Hint(hint)
	case len(s.slots) > MaxSkills:
		return fault.New("%w: they name more than the limit of %d skills", ErrTooComplex, MaxSkills).Hint(hint)
	}
	return s.ctx.Err()
}

// recall returns a dead end, met before, that choosing c completes.
func (s *search) recall(c *candidate) *deadEnd {
	for _, known := range s.learned[c.identity] {
		if s.holdsAll(known.blamed) {
			return known
		}
	}
	return nil
}

func (s *search) holdsAll(choices map[identity]bool) bool {
	for choice := range choices {
		if chosen := s.slots[choice.name].chosen; chosen == nil || chosen.identity != choice {
			return false
		}
	}
	return true
}

// clash returns the dead end of adding d to target, or nil if d may yet be met.
func clash(target *slot, d *demand) *deadEnd {
	switch {
	case len(target.demands) > 0 && target.fixed == nil && target.source() != d.Source:
		first := target.demands[0]
		return newDeadEnd(&Conflict{Name: d.Name, demands: []*demand{first, d}, twoSources: true}).blame(d.from, first.from)
	case target.chosen != nil && !d.allows(target.chosen.version):
		return newDeadEnd(&Conflict{Name: d.Name, demands: []*demand{d}, provisional: true}).blame(d.from, target.chosen)
	}
	return nil
}
