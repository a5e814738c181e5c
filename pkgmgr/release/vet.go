package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// Keyless is what [registry.AnnotationSigner] holds for a publisher who has no
// key. Otherwise it holds the key's fingerprint.
const Keyless = "keyless"

// Vetted is a release whose signatures have been checked.
type Vetted struct {
	*Release
	Evidence *Evidence
	// Signature is the one to show and to pin. It is nil if there is none.
	Signature *Signature
	// TrustedAs is what the user calls its signer, or "" if they do not trust it.
	TrustedAs string
	// Yank is the one in effect, if the release is withdrawn.
	Yank *Signature

	// partial marks Evidence as only the signature that a lock pinned.
	partial bool
}

// Signer returns who signed the release, or nobody.
func (v *Vetted) Signer() signing.Signer {
	if v.Signature == nil {
		return signing.Signer{}
	}
	return v.Signature.Signer
}

// Vet checks a release's signatures and chooses its signer: pinned, which a
// lock may name, if they signed it; else one that the user trusts; else the
// publisher. Whether a signer other than pinned will do is the caller's question.
//
// A bad signature beside a good one is passed over. One that stands alone is a
// refusal, and never makes the release merely unsigned.
func (r *Reader) Vet(ctx context.Context, release *Release, pinned signing.Signer) (*Vetted, error) {
	evidence, err := r.Evidence(ctx, release)
	if err != nil {
		return nil, err
	}
	signature, err := r.choose(release, evidence, pinned)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", release, err)
	}
	vetted := r.vetted(release, evidence, signature)
	vetted.Yank = r.yankInEffect(vetted)
	if signature == nil {
		return vetted, nil
	}
	return vetted, r.keep(release.Repository, signature.Data)
}

func (r *Reader) vetted(release *Release, evidence *Evidence, signature *Signature) *Vetted {
	vetted := &Vetted{Release: release, Evidence: evidence, Signature: signature}
	if name, trusted := r.Trust.Name(release.Repository, vetted.Signer()); trusted {
		vetted.TrustedAs = name
	}
	return vetted
}

func (r *Reader) trusts(release *Release, signer signing.Signer) bool {
	_, trusted := r.Trust.Name(release.Repository, signer)
	return trusted
}

// declares reports whether the manifest names signer's key as its publisher's.
func (r *Release) declares(signer signing.Signer) bool {
	return signer.Key != "" && signer.Key == r.Artifact.Annotations[registry.AnnotationSigner]
}

func (r *Reader) choose(release *Release, evidence *Evidence, pinned signing.Signer) (*Signature, error) {
	known := func(s Signature) bool {
		return s.Signer.Same(pinned) || r.trusts(release, s.Signer) || release.declares(s.Signer)
	}
	candidates := evidence.Signatures
	for _, better := range []func(Signature) bool{
		func(s Signature) bool { return s.Signer.Same(pinned) },
		func(s Signature) bool { return r.trusts(release, s.Signer) },
		func(s Signature) bool { return release.declares(s.Signer) },
		func(s Signature) bool {
			return s.Signer.Key == "" && release.Artifact.Annotations[registry.AnnotationSigner] == Keyless
		},
		func(s Signature) bool { return s.Kind == signing.KindRelease },
	} {
		if kept := filter(candidates, better); len(kept) > 0 {
			candidates = kept
		}
	}
	if len(candidates) == 0 {
		return nil, whyUnsigned(release, evidence)
	}
	chosen := candidates[0]

	// A keyless bundle that could not be checked may be the publisher's own, or
	// a yank. It is harmless only where everyone who counts has a key.
	if err := evidence.unchecked(); err != nil {
		keyless := func(trusted policy.TrustedSigner) bool {
			return trusted.Key == "" && trusted.Source.Matches(release.Repository)
		}
		if !known(chosen) || pinned.Issuer != "" || slices.ContainsFunc(r.Trust.Signers(), keyless) {
			return nil, err
		}
	}
	if rivals := filter(candidates, func(s Signature) bool { return !s.Signer.Same(chosen.Signer) }); len(rivals) > 0 && !known(chosen) {
		return nil, fault.Refuse("both %s and %s signed it, and nothing says which is the publisher", chosen.Signer, rivals[0].Signer).
			Hint("name the publisher with `skillpm trust add`")
	}
	return &chosen, nil
}

// whyUnsigned returns nil if a release with no good signature was never signed,
// as far as anything shows.
func whyUnsigned(release *Release, evidence *Evidence) error {
	if len(evidence.Rejected) > 0 {
		return cmp.Or(evidence.unchecked(), evidence.Rejected[0])
	}
	// skillpm approves and yanks only what is signed, unless another tool made it.
	if others := slices.Concat(evidence.Approvals, evidence.Yanks); len(others) > 0 && !release.Artifact.Foreign() {
		return others[0].CheckRelease(release.Package(), signing.Package{})
	}
	return nil
}

// MayYank reports whether a yank by signer counts: they are the release's
// signer or publisher, or are trusted. Having attached a release statement of
// one's own is not enough.
func (r *Reader) MayYank(v *Vetted, signer signing.Signer) bool {
	return v.Signature != nil && signer.Same(v.Signer()) || v.declares(signer) || r.trusts(v.Release, signer)
}

// yankInEffect lets the latest statement hold, except that a trusted signer's
// yank is not undone by a signer who is not trusted.
func (r *Reader) yankInEffect(v *Vetted) *Signature {
	counted := filter(v.Evidence.Yanks, func(s Signature) bool { return r.MayYank(v, s.Signer) })
	trusted := filter(counted, func(s Signature) bool { return r.trusts(v.Release, s.Signer) })
	for _, group := range [][]Signature{trusted, counted} {
		if latest, yanked := signing.Yanked(YanksOf(group)); yanked {
			return &group[slices.IndexFunc(group, func(s Signature) bool { return *s.Yank == latest })]
		}
	}
	return nil
}

// YanksOf returns what each of some signed yanks says.
func YanksOf(signatures []Signature) []signing.Yank {
	yanks := make([]signing.Yank, len(signatures))
	for i, signature := range signatures {
		yanks[i] = *signature.Yank
	}
	return yanks
}

func filter(signatures []Signature, keep func(Signature) bool) []Signature {
	return slices.DeleteFunc(slices.Clone(signatures), func(s Signature) bool { return !keep(s) })
}
