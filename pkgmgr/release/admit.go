package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// Admit is the last check on a release, once its archive has been read: the
// files must be what the config and the signature say, and the policy must
// allow them.
func (r *Reader) Admit(ctx context.Context, v *Vetted, files *skill.Package) error {
	if err := v.Agree(files); err != nil {
		return err
	}
	err := r.Policy.Check(v.Facts(files))
	if !v.partial || !wantsSignatures(err) {
		return err
	}

	// A lock pins one signature, and the policy may want another, or an
	// approval. Those never expire, so the cache is as good as the registry.
	fuller := *v
	if bundles, cacheErr := r.lastBundles(v.Release); cacheErr == nil {
		fuller.Evidence = r.weigh(ctx, v.Release, bundles)
		if err = r.Policy.Check(fuller.Facts(files)); err == nil {
			return nil
		}
	}
	if r.Offline {
		return err
	}
	if fuller.Evidence, err = r.Evidence(ctx, v.Release); err != nil {
		return err
	}
	return r.Policy.Check(fuller.Facts(files))
}

func wantsSignatures(err error) bool {
	refusal, ok := errors.AsType[*policy.Refusal](err)
	return ok && strings.HasPrefix(refusal.Rule, "allow")
}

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
	facts := policy.Facts{Source: v.Repository, ContentHash: files.Content}
	for _, capability := range files.Capabilities {
		facts.Capabilities = append(facts.Capabilities, string(capability))
	}
	for _, signature := range slices.Concat(v.Evidence.Signatures, v.Evidence.Approvals) {
		switch {
		case signature.CheckAbout(v.Package(), packed(files)) != nil:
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
