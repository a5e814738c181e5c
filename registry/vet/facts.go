package vet

import (
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// Agree refuses files that are not what the release's config and signature say.
func (v *Vetted) Agree(files *skill.Package) error {
	var err error
	if v.Summary != nil {
		err = v.Summary.CheckPackage(files)
	}
	if err == nil && v.Signature != nil {
		err = v.Signature.CheckRelease(v.Package(), packed(files))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", v.Release, err)
	}
	return nil
}

func packed(files *skill.Package) signing.Package {
	return signing.Package{Name: files.Name, Version: files.Version, ContentHash: files.Content}
}

// Facts returns what a policy needs to know of the release and its files.
func (v *Vetted) Facts(files *skill.Package) policy.Facts {
	return FactsOf(v.Repository, files, slices.Concat(v.Evidence.Signatures, v.Evidence.Approvals))
}

// FactsOf is [Vetted.Facts] for signatures and approvals that are verified, but
// perhaps not yet attached.
func FactsOf(source string, files *skill.Package, signatures []Signature) policy.Facts {
	facts := policy.Facts{Source: source, ContentHash: files.Content}
	for _, capability := range files.Capabilities {
		facts.Capabilities = append(facts.Capabilities, string(capability))
	}
	for _, signature := range signatures {
		switch {
		case signature.Kind == signing.KindYank, signature.CheckAbout(signing.Package{}, packed(files)) != nil:
		case signature.Kind == signing.KindApproval:
			facts.Approvers = append(facts.Approvers, signature.Signer)
		case signature.Release != nil && PassesEvals(signature.Release.Evals, files):
			facts.EvalsPassedBy = append(facts.EvalsPassedBy, signature.Signer)
			fallthrough
		default:
			facts.Signers = append(facts.Signers, signature.Signer)
		}
	}
	return facts
}

// PassesEvals reports whether a publisher's results meet a policy's bar. A claim
// to be exempt holds only if the model truly cannot invoke the skill.
func PassesEvals(evals signing.Evals, files *skill.Package) bool {
	return evals.MeetsBar() && (!evals.Exempt || files.Document == nil || files.Document.Bool("disable-model-invocation"))
}
