// Package identity says who made a signature: a public key, or a name that an
// OpenID Connect issuer vouched for. It holds plain values and checks nothing,
// so that locks and policies can speak of signers without linking Sigstore.
package identity

import (
	"encoding/hex"
	"strings"
)

// Signer is either a Key, or an Issuer and an Identity. The zero Signer is
// nobody: what an unsigned skill has.
type Signer struct {
	// Key is the public key's fingerprint, "sha256:HEX".
	Key string `json:"key,omitempty" yaml:"key,omitempty"`
	// Issuer is the URL of the OpenID Connect provider.
	Issuer string `json:"issuer,omitempty" yaml:"issuer,omitempty"`
	// Identity is an e-mail address, or a CI workflow with the ref it ran at.
	Identity string `json:"identity,omitempty" yaml:"identity,omitempty"`
}

// IsZero reports whether s is nobody.
func (s Signer) IsZero() bool { return s == Signer{} }

// Pinned returns s as a lock records it: a workflow without the ref that it
// ran at, so that the next release tag is not a new signer.
func (s Signer) Pinned() Signer {
	if !strings.HasPrefix(s.Identity, "https://") {
		return s
	}
	if workflow, _, found := strings.Cut(s.Identity, "@refs/"); found {
		s.Identity = workflow
	} else if workflow, ref, _ := strings.Cut(s.Identity, "@"); isCommit(ref) {
		s.Identity = workflow
	}
	return s
}

func isCommit(ref string) bool {
	sum, err := hex.DecodeString(ref)
	return err == nil && (len(sum) == 20 || len(sum) == 32)
}

// Same reports whether s and other are one signer, whatever ref each ran at.
func (s Signer) Same(other Signer) bool { return s.Pinned() == other.Pinned() }

// String names s for people. A key's fingerprint is shortened.
func (s Signer) String() string {
	switch {
	case s.IsZero():
		return "nobody"
	case s.Key != "":
		return "key " + s.Key[:min(len(s.Key), len("sha256:")+16)]
	}
	return s.Identity + " (" + s.Issuer + ")"
}
