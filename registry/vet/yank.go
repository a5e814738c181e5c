package vet

import (
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing"
)

// mayYank reports whether a yank by signer counts: they are the release's
// signer or publisher, or are trusted. Having attached a release statement of
// one's own is not enough.
func (j Judge) mayYank(v *Vetted, signer signing.Signer) bool {
	return signer.Same(v.Signer()) || v.declares(signer) || j.trusts(v.Release, signer)
}

func (j Judge) counted(v *Vetted, yanks []Signature) []Signature {
	return filter(yanks, func(s Signature) bool { return j.mayYank(v, s.Signer) })
}

// yankInEffect lets the latest statement hold, except that a trusted signer's
// yank is not undone by a signer who is not trusted.
func (j Judge) yankInEffect(v *Vetted, yanks []Signature) *Signature {
	trusted := filter(yanks, func(s Signature) bool { return j.trusts(v.Release, s.Signer) })
	for _, group := range [][]Signature{trusted, j.counted(v, yanks)} {
		if latest, yanked := signing.Yanked(statements(group)); yanked {
			return &group[slices.Index(statements(group), latest)]
		}
	}
	return nil
}

// Yanks returns the yanks and undoings that count, which a new one must follow.
func (j Judge) Yanks(v *Vetted) []signing.Yank {
	return statements(j.counted(v, v.Evidence.Yanks))
}

// CheckYank refuses a new yank or undoing that would have no effect.
func (j Judge) CheckYank(v *Vetted, yank Signature) error {
	if !j.mayYank(v, yank.Signer) {
		return fault.Refuse("%s is signed by %s, so a yank by %s would not count", v.Release, v.Signer(), yank.Signer).
			Hint("sign as the publisher, or as someone whom you and its users name with `skillpm trust add`")
	}
	if standing := j.yankInEffect(v, append(slices.Clone(v.Evidence.Yanks), yank)); standing != nil && yank.Yank.Undo {
		return fault.Refuse("%s was yanked by %s, and only a trusted signer can undo that", v.Release, standing.Signer)
	}
	return nil
}

func statements(yanks []Signature) []signing.Yank {
	said := make([]signing.Yank, len(yanks))
	for i, signature := range yanks {
		said[i] = *signature.Yank
	}
	return said
}
