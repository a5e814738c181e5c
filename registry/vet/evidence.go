package vet

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// A Judge applies the rules for one user, or for a registry's policy.
type Judge struct {
	Verifier *signing.Verifier
	Trust    *policy.Trust
}

// A Signature is a statement that was verified, and found to be about the
// release that it came with.
type Signature struct {
	*signing.Statement
	Bundle string `json:"bundle"` // the digest of Data
	Data   []byte `json:"-"`
}

// Attachment returns the signature in the form that a registry is sent.
func (s Signature) Attachment() registry.Attachment {
	return registry.Attachment{Data: s.Data, PredicateType: s.PredicateType}
}

// Evidence is all that has been signed about one release, by anyone.
type Evidence struct {
	Signatures []Signature // release statements, and plain cosign signatures
	Approvals  []Signature
	Yanks      []Signature // and their undoing

	// Rejected says why each other bundle does not count.
	Rejected []error
}

// Weigh verifies the bundles that are attached to a release, and sorts them.
// Signatures in known, already verified for this release, are not checked again.
func (j Judge) Weigh(ctx context.Context, release *Release, bundles []registry.Bundle, known ...Signature) *Evidence {
	evidence := &Evidence{}
	for _, bundle := range bundles {
		signature, err := j.verify(ctx, release, bundle.Data, known...)
		switch {
		case err != nil:
			evidence.Rejected = append(evidence.Rejected, err)
		case signature.Kind == signing.KindApproval:
			evidence.Approvals = append(evidence.Approvals, signature)
		case signature.Kind == signing.KindYank:
			evidence.Yanks = append(evidence.Yanks, signature)
		case signature.Kind != signing.KindOther:
			evidence.Signatures = append(evidence.Signatures, signature)
		}
	}
	return evidence
}

// verify checks that a bundle is soundly signed, and is about this release.
func (j Judge) verify(ctx context.Context, release *Release, bundle []byte, known ...Signature) (Signature, error) {
	if bundle == nil {
		return Signature{}, fault.Refuse("%w: the registry lists it, but has lost or damaged it, or it is past the limit of %d MiB", signing.ErrInvalid, registry.MaxBundleSize>>20)
	}
	if at := slices.IndexFunc(known, func(s Signature) bool { return bytes.Equal(s.Data, bundle) }); at >= 0 {
		return known[at], nil
	}
	statement, err := j.Verifier.Verify(ctx, bundle, release.subject())
	if err == nil && statement.Kind != signing.KindOther {
		err = statement.CheckAbout(release.Package(), signing.Package{})
	}
	return Signature{Statement: statement, Bundle: digest.FromBytes(bundle).String(), Data: bundle}, err
}

// unchecked returns the error of a bundle that could not be checked either way.
func (e *Evidence) unchecked() error {
	for _, err := range e.Rejected {
		if errors.Is(err, signing.ErrUnchecked) {
			return err
		}
	}
	return nil
}
