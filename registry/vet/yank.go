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
	return signer.Same(v.Signer()) || signer.Same(v.Publisher()) || j.trusts(v.Release, signer)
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

// PrepareYank returns a new yank or undoing, dated so that it takes effect. It
// refuses one that would have none if signer signed it.
func (j Judge) PrepareYank(v *Vetted, signer signing.Signer, yank signing.Yank) (signing.Yank, error) {
	if !j.mayYank(v, signer) {
		return yank, fault.Refuse("%s is signed by %s, so a yank by %s would not count", v.Release, v.Signer(), signer).
			Hint("sign as the publisher, or as someone whom you and its users name with `skillpm trust add`")
	}
	yank = yank.After(statements(j.counted(v, v.Evidence.Yanks)))
	all := append(slices.Clone(v.Evidence.Yanks), Signature{Statement: &signing.Statement{Signer: signer, Yank: &yank}})
	if standing := j.yankInEffect(v, all); standing != nil && yank.Undo {
		return yank, fault.Refuse("%s was yanked by %s, and only a trusted signer can undo that", v.Release, standing.Signer)
	}
	return yank, nil
}

func statements(yanks []Signature) []signing.Yank {
	said := make([]signing.Yank, len(yanks))
	for i, signature := range yanks {
		said[i] = *signature.Yank
	}
	return said
}
