package policy

import (
	"slices"

	"github.com/skillpm/skillpm/signing/identity"
)

// AnySource is the pattern that matches every source.
const AnySource Pattern = "**"

// TrustedSigner is a signer that the user believes about some sources.
type TrustedSigner struct {
	NamedSigner
	Source Pattern `json:"source"`
	// File is the trust.yaml or policy that names it, or "" for a flag.
	File string `json:"file,omitempty"`
}

// Trust is every signer that the user has named: by flag, in trust.yaml, or
// in a policy that is not a project's. The zero Trust trusts no one.
type Trust struct {
	signers []TrustedSigner
	keys    []identity.PublicKey
}

// LoadTrust joins flags, which hold for any source, with the trust.yaml in
// configDir and with policy. configDir may be "", and policy nil.
func LoadTrust(configDir string, policy *Policy, flags ...NamedSigner) (*Trust, error) {
	trust := new(Trust)
	if configDir != "" {
		saved, err := TrustFileIn(configDir).List()
		if err != nil {
			return nil, err
		}
		for _, signer := range saved {
			trust.add(signer, true)
		}
	}
	for _, flag := range flags {
		trust.add(TrustedSigner{NamedSigner: flag, Source: AnySource}, true)
	}
	if policy == nil {
		return trust, nil
	}
	for _, l := range policy.layers {
		for _, r := range l.rules {
			for _, signer := range slices.Concat(r.signers, r.approvers) {
				// A project's keys must be known for its own rules to be met by
				// cosign's bundles, but that makes no one trusted.
				trust.add(TrustedSigner{signer, r.source, l.file}, !l.fromProject)
			}
		}
	}
	return trust, nil
}

func (t *Trust) add(signer TrustedSigner, trusted bool) {
	if signer.key != nil {
		t.keys = append(t.keys, *signer.key)
	}
	if trusted {
		t.signers = append(t.signers, signer)
	}
}

// Name returns what the user calls signer, and whether they trust it for source.
func (t *Trust) Name(source string, signer identity.Signer) (name string, trusted bool) {
	for _, candidate := range t.signers {
		if candidate.Matches(signer) && candidate.Source.Matches(source) {
			return candidate.Name, true
		}
	}
	return "", false
}

// Signers returns all who are trusted for some source.
func (t *Trust) Signers() []TrustedSigner { return slices.Clone(t.signers) }

// Keys returns every public key that is known, trusted or not, for checking
// bundles that carry none.
func (t *Trust) Keys() []identity.PublicKey { return slices.Clone(t.keys) }
