package signing

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing/identity"
)

// MaxBundleBytes is the limit on one bundle.
const MaxBundleBytes = 4 << 20

// Each error of Verify is a refusal, and wraps exactly one of these.
var (
	// ErrInvalid means that the bundle is damaged, forged, or about something else.
	ErrInvalid = errors.New("the signature is invalid")
	// ErrUnknownKey means that the bundle was made with a key that it does not
	// carry and the Verifier was not given. It may well be sound.
	ErrUnknownKey = errors.New("the signature is by a key that skillpm does not have")
	// ErrUnchecked means that nothing is known either way, because the
	// trusted root could not be had.
	ErrUnchecked = errors.New("the signature could not be checked")
)

// Verifier checks bundles. The zero Verifier checks those that skillpm signed
// with a key. It is safe for concurrent use.
type Verifier struct {
	// Keys check bundles that carry no key, as cosign's do not. Being here
	// makes a key known, not trusted.
	Keys []PublicKey
	// Sigstore checks keyless bundles. If it is nil they are ErrUnchecked.
	Sigstore *Sigstore
}

// Verify checks that data is a soundly signed bundle about digest, which is
// "sha256:HEX", and returns what it says.
func (v *Verifier) Verify(ctx context.Context, data []byte, digest string) (*Statement, error) {
	sum, err := parseDigest(digest)
	if err != nil {
		return nil, invalid(err)
	}
	if len(data) > MaxBundleBytes {
		return nil, invalid(fmt.Errorf("it is larger than the limit of %d MiB", MaxBundleBytes>>20))
	}
	var signed bundle.Bundle
	if err := signed.UnmarshalJSON(data); err != nil {
		return nil, invalid(fmt.Errorf("it is not a Sigstore bundle: %w", err))
	}

	statement, carried := &Statement{Kind: KindSignature}, ""
	if envelope := signed.GetDsseEnvelope(); envelope != nil {
		if statement, carried, err = decodeStatement(envelope.GetPayload()); err != nil {
			return nil, invalid(fmt.Errorf("its statement cannot be read: %w", err))
		}
	}
	statement.Digest = digest

	raw, _ := hex.DecodeString(sum.Encoded()) // parseDigest has checked it
	about := verify.WithArtifactDigest("sha256", raw)
	if signed.GetVerificationMaterial().GetPublicKey() != nil {
		statement.Signer, err = v.verifyKey(&signed, about, carried)
	} else {
		statement.Signer, statement.Workflow, err = v.verifyCertificate(ctx, &signed, about)
	}
	if err != nil {
		return nil, err
	}
	return statement, nil
}

func invalid(cause error) *fault.Error { return fault.Refuse("%w: %w", ErrInvalid, cause) }

// verifyKey checks a bundle that was signed with a key. A log entry in it is
// passed over: a key does not expire, so the time of signing does not matter.
func (v *Verifier) verifyKey(signed *bundle.Bundle, about verify.ArtifactPolicyOption, carried string) (Signer, error) {
	key, err := v.findKey(signed.GetVerificationMaterial().GetPublicKey().GetHint(), carried)
	if err != nil {
		return Signer{}, err
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		verifier, err := signature.LoadDefaultVerifier(key.Crypto())
		return root.NewExpiringKey(verifier, time.Time{}, time.Time{}), err
	})
	verifier, err := verify.NewVerifier(material, verify.WithNoObserverTimestamps(), verify.WithoutStatementPredicate())
	if err == nil {
		_, err = verifier.Verify(signed, verify.NewPolicy(about, verify.WithKey()))
	}
	if err != nil {
		return Signer{}, invalid(err)
	}
	return key.Signer(), nil
}

func (v *Verifier) findKey(hint, carried string) (PublicKey, error) {
	if carried != "" {
		key, err := identity.ParsePublicKey([]byte(carried))
		if err != nil || key.Hint() != hint {
			return PublicKey{}, invalid(errors.New("the key in its statement is not the one that the bundle names"))
		}
		return key, nil
	}
	for _, key := range v.Keys {
		if key.Hint() == hint {
			return key, nil
		}
	}
	cause := ErrUnknownKey
	if sum, err := base64.StdEncoding.DecodeString(hint); err == nil && len(sum) > 0 {
		cause = fmt.Errorf("%w (%s)", cause, Signer{Key: "sha256:" + hex.EncodeToString(sum)})
	}
	return PublicKey{}, fault.Refuse("%w", cause).Hint("get the publisher's public key, and name it with `skillpm trust add`")
}

// verifyCertificate checks a keyless bundle. It accepts any identity that the
// certificate authority vouched for; whom to trust is the caller's question.
func (v *Verifier) verifyCertificate(ctx context.Context, signed *bundle.Bundle, about verify.ArtifactPolicyOption) (Signer, Workflow, error) {
	if v.Sigstore == nil {
		return Signer{}, Workflow{}, fault.Refuse("%w: it is keyless, and there is no trusted root", ErrUnchecked)
	}
	trusted, err := v.Sigstore.trustedRoot(ctx)
	if err != nil {
		return Signer{}, Workflow{}, fault.Refuse("%w: %w", ErrUnchecked, err)
	}
	// A private Sigstore may run without either log. The trusted root decides
	// what is needed; the bundle has no say.
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1), verify.WithoutStatementPredicate()}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trusted, options...)
	if err != nil {
		return Signer{}, Workflow{}, fault.Refuse("%w: %w", ErrUnchecked, err)
	}
	result, err := verifier.Verify(signed, verify.NewPolicy(about, verify.WithoutIdentitiesUnsafe()))
	if err != nil {
		return Signer{}, Workflow{}, invalid(err).Hint("if it was made with another Sigstore service, set trusted-root in your config.yaml")
	}
	certificate := result.Signature.Certificate
	if certificate == nil || certificate.Issuer == "" || certificate.SubjectAlternativeName == "" {
		return Signer{}, Workflow{}, invalid(errors.New("its certificate names no issuer and identity"))
	}
	return Signer{Issuer: certificate.Issuer, Identity: certificate.SubjectAlternativeName},
		Workflow{certificate.SourceRepositoryURI, certificate.SourceRepositoryDigest, certificate.RunInvocationURI}, nil
}
