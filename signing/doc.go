// Package signing makes and checks the signed statements that travel with a
// skill. Each is an in-toto statement in a Sigstore bundle, which cosign
// verifies too.
//
// There are three statements, each with its own predicate type so that none
// can pass for another: a [Release] says what was published and how it was
// made, an [Approval] countersigns one, and a [Yank] withdraws one.
//
// A [Credential] signs. A [PrivateKey] is one, and sends nothing anywhere; its
// public half goes inside the statement, so the bundle alone is enough to
// check it. [Keyless] is the other, and uses a [Sigstore] service.
//
// A [Verifier] turns a bundle's bytes into a [Statement]: who signed, and what
// they said. That is not yet trust. Anyone can sign anything, so the caller
// goes on to ask [Statement.CheckRelease] whether the statement is about the
// package in hand, and package policy whether the signer is acceptable.
package signing

import "github.com/skillpm/skillpm/signing/identity"

type (
	// Signer says who made a signature.
	Signer = identity.Signer
	// PublicKey is the half of a key pair that checks signatures.
	PublicKey = identity.PublicKey
)
