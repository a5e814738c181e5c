package signing

import (
	"context"
	"crypto"
	"crypto/rand"
	"fmt"

	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/signature"
	"google.golang.org/protobuf/encoding/protojson"
)

// Credential is a means of signing.
type Credential interface {
	// Signer returns whom the signatures will name. It may ask for a login.
	Signer(ctx context.Context) (Signer, error)
	// Sign returns a Sigstore bundle in which predicate is said of subjects.
	Sign(ctx context.Context, subjects Subjects, predicate Predicate) ([]byte, error)
}

func signBundle(payload []byte, key *PrivateKey, options sign.BundleOptions) ([]byte, error) {
	signed, err := sign.Bundle(&sign.DSSEData{Data: payload, PayloadType: inTotoPayloadType}, keypair{key}, options)
	if err != nil {
		return nil, err
	}
	data, err := protojson.Marshal(signed)
	if err == nil && len(data) > MaxBundleBytes {
		return nil, fmt.Errorf("the signed statement is larger than the limit of %d MiB", MaxBundleBytes>>20)
	}
	return data, err
}

// keypair presents a PrivateKey to sigstore-go, whose own key pairs cannot be
// loaded from a file.
type keypair struct{ key *PrivateKey }

func (p keypair) GetHint() []byte                  { return []byte(p.key.public.Hint()) }
func (p keypair) GetPublicKey() crypto.PublicKey   { return p.key.public.Crypto() }
func (p keypair) GetPublicKeyPem() (string, error) { return p.key.public.PEM(), nil }

func (p keypair) GetHashAlgorithm() protocommon.HashAlgorithm {
	return p.key.algorithm.GetProtoHashType()
}

func (p keypair) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return p.key.algorithm.GetSignatureAlgorithm()
}

func (p keypair) GetKeyAlgorithm() string {
	names := map[signature.PublicKeyType]string{signature.ECDSA: "ECDSA", signature.RSA: "RSA", signature.ED25519: "ED25519"}
	return names[p.key.algorithm.GetKeyType()]
}

// SignData returns the signature and what was signed: a digest of data, or for
// Ed25519, which has no separate hash, data itself.
func (p keypair) SignData(_ context.Context, data []byte) (sig, signed []byte, err error) {
	hash := p.key.algorithm.GetHashType()
	if hash != 0 {
		hasher := hash.New()
		hasher.Write(data)
		data = hasher.Sum(nil)
	}
	sig, err = p.key.signer.Sign(rand.Reader, data, hash)
	return sig, data, err
}
