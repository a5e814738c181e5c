// Package resolve chooses one version of each skill that a scope needs. It does
// no I/O of its own: all that it knows comes from a [Catalog].
//
// The search takes one name at a time, and tries its locked version first, then
// the others from the newest down. A dead end comes back with the choices that
// are to blame for it. The search jumps straight to the latest of those, so
// that unrelated skills are not tried again in every combination, and remembers
// the set, so that it does not walk into the same dead end twice.
//
// The search is sequential, and its result depends on neither timing nor the
// order of its input. Catalogs are slow, though, so before it waits for one it
// asks, in parallel, for the first choice of every name that is waiting.
package resolve

import (
	"context"

	"github.com/Masterminds/semver/v3"
)

// Limits on one resolution.
const (
	MaxSteps  = 200_000 // versions tried
	MaxSkills = 10_000  // names met
	MaxScouts = 64      // calls to the catalog at one time, beside the search's own
)

// Catalog says what sources hold. Its methods are called from many goroutines,
// at most once for the same arguments, and not after [Resolve] returns.
type Catalog interface {
	// Versions lists the versions of source, in any order.
	Versions(ctx context.Context, source string) ([]*semver.Version, error)
	// Release describes one version, which is either listed or locked.
	Release(ctx context.Context, source string, version *semver.Version) (Release, error)
}

// Release is what resolving needs to know of one version.
type Release struct {
	Dependencies []Requirement
	Yanked       bool
}

// Requirement asks for a skill.
type Requirement struct {
	Name   string // in the scope
	Source string // which repository; only compared, shown and given to the catalog
	Range  Range
}

// Root is a requirement of the scope itself.
type Root struct {
	Requirement
	By string // who wants it, for errors: "skills.yaml", say

	// Fixed is set if there is nothing to choose, as for a folder, a commit, a
	// digest or a tag. The catalog is not asked about such a root. It satisfies
	// any dependency on its name, from whatever source, unless it has a version
	// that is out of the dependency's range.
	Fixed *Fixed
}

// Fixed describes a root whose content is already known.
type Fixed struct {
	Version      *semver.Version // nil if it has none
	Dependencies []Requirement
}

// Pin is a locked version. It counts only while its name is wanted from the
// same source, and it may be used though it is yanked or no longer listed.
type Pin struct {
	Source  string
	Version *semver.Version
	Mode    Mode
}

// Mode says how firmly a [Pin] holds. To update one skill and nothing else,
// give it Update and all others Frozen.
type Mode int

const (
	// Preferred keeps the version if any choice for the unlocked skills allows it.
	Preferred Mode = iota
	// Frozen keeps the version unless a range excludes it, as when a skill that
	// moves needs a newer dependency. It never gives way merely to let another
	// skill move further.
	Frozen
	// Update takes the newest version that fits. The locked one has its turn
	// among the others, or comes last if it is yanked.
	Update
)

// Request is what to resolve.
type Request struct {
	Roots  []Root
	Locked map[string]Pin // by name
}

// Choice is the version that a name gets.
type Choice struct {
	Source       string
	Version      *semver.Version // nil only for a fixed root without one
	Fixed        bool
	Yanked       bool     // and so chosen only because it is locked
	Dependencies []string // names, sorted
}

// Resolve returns a choice for each root and for all that they depend on.
//
// If there is none, the error wraps a [*Conflict]. If the catalog fails to give
// something that the search needs, that error is returned as it is: a failure
// never leads to an older version.
func Resolve(ctx context.Context, catalog Catalog, request Request) (map[string]Choice, error) {
	memo := newMemo(ctx, catalog)
	defer memo.close()

	s := &search{ctx: ctx, memo: memo, locked: request.Locked, slots: map[string]*slot{}, learned: map[identity][]*deadEnd{}}
	if conflict := s.addRoots(request.Roots); conflict != nil {
		return nil, conflict.withHint()
	}
	switch end, err := s.solve(); {
	case err != nil:
		return nil, err
	case end != nil:
		return nil, end.conflict.withHint()
	}
	choices := make(map[string]Choice, len(s.needed))
	for _, slot := range s.needed {
		choices[slot.name] = slot.choice()
	}
	return choices, nil
}
