package release

import (
	"context"
	"errors"
	"strings"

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
	if !v.Partial || !wantsSignatures(err) {
		return err
	}

	// A lock pins one signature, and the policy may want another, or an
	// approval. Those never expire, so the cache is as good as the registry.
	fuller := *v
	if bundles, cacheErr := r.lastBundles(v.Release); cacheErr == nil {
		fuller.Evidence = r.Weigh(ctx, v.Release, bundles)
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
