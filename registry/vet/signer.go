package vet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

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

	// Partial marks Evidence as only the signature that a lock pinned.
	Partial bool
}

// Signer returns who signed the release, or nobody.
func (v *Vetted) Signer() signing.Signer {
	if v.Signature == nil {
		return signing.Signer{}
	}
	return v.Signature.Signer
}

// A Pin is what a lock says of a release.
type Pin struct {
	Repository string
	Version    string // may be "" for another tool's artifact
	Manifest   string // a digest
	Bundle     string // a digest, or "" if it is unsigned
	Signer     signing.Signer
}

// Pin returns what a lock should say of the release.
func (v *Vetted) Pin() Pin {
	pin := Pin{Repository: v.Repository, Version: v.Version, Manifest: v.Manifest, Signer: v.Signer().Pinned()}
	if v.Signature != nil {
		pin.Bundle = v.Signature.Bundle
	}
	return pin
}

// Vet chooses a release's signer: pinned, which a lock may name, if they signed
// it; else one that is trusted; else the publisher. Whether a signer other than
// pinned will do is the caller's question.
//
// A bad signature beside a good one is passed over. One that stands alone is a
// refusal, and never makes the release merely unsigned.
func (j Judge) Vet(release *Release, evidence *Evidence, pinned signing.Signer) (*Vetted, error) {
	signature, err := j.choose(release, evidence, pinned)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", release, err)
	}
	vetted := j.vetted(release, evidence, signature)
	vetted.Yank = j.yankInEffect(vetted, evidence.Yanks)
	return vetted, nil
}

// VetBundle vets a release that is offered with one signature, or with nil.
func (j Judge) VetBundle(ctx context.Context, release *Release, bundle []byte) (*Vetted, error) {
	if bundle == nil {
		return j.vetted(release, &Evidence{}, nil), nil
	}
	signature, err := j.verify(ctx, release, bundle)
	if err == nil {
		err = signature.CheckRelease(release.Package(), signing.Package{})
	}
	if err != nil {
		return nil, err
	}
	return j.vetted(release, &Evidence{Signatures: []Signature{signature}}, &signature), nil
}

func (j Judge) vetted(release *Release, evidence *Evidence, signature *Signature) *Vetted {
	vetted := &Vetted{Release: release, Evidence: evidence, Signature: signature}
	if name, trusted := j.Trust.Name(release.Repository, vetted.Signer()); trusted {
		vetted.TrustedAs = name
	}
	return vetted
}

func (j Judge) trusts(release *Release, signer signing.Signer) bool {
	_, trusted := j.Trust.Name(release.Repository, signer)
	return trusted
}

func (j Judge) choose(release *Release, evidence *Evidence, pinned signing.Signer) (*Signature, error) {
	known := func(s Signature) bool {
		return s.Signer.Same(pinned) || j.trusts(release, s.Signer) || s.Signer.Same(release.Publisher())
	}
	candidates := evidence.Signatures
	for _, better := range []func(Signature) bool{
		func(s Signature) bool { return s.Signer.Same(pinned) },
		func(s Signature) bool { return j.trusts(release, s.Signer) },
		func(s Signature) bool { return s.Signer.Same(release.Publisher()) },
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
		if !known(chosen) || pinned.Issuer != "" || release.Publisher().Issuer != "" || slices.ContainsFunc(j.Trust.Signers(), keyless) {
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

func filter(signatures []Signature, keep func(Signature) bool) []Signature {
	return slices.DeleteFunc(slices.Clone(signatures), func(s Signature) bool { return !keep(s) })
}
