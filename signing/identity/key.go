package identity

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
)

const publicKeyType = "PUBLIC KEY"

// PublicKey is the half of a key pair that checks signatures.
type PublicKey struct {
	key crypto.PublicKey
	der []byte
}

// NewPublicKey wraps an ECDSA, Ed25519 or RSA key.
func NewPublicKey(key crypto.PublicKey) (PublicKey, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return PublicKey{key, der}, err
}

// ParsePublicKey reads a key in the PEM form that keygen and cosign write.
func ParsePublicKey(data []byte) (PublicKey, error) {
	block, err := DecodePEM(data)
	if err != nil {
		return PublicKey{}, err
	}
	if strings.Contains(block.Type, "PRIVATE") {
		return PublicKey{}, fault.New("it is a private key, and the public one is needed").
			Hint("give the .pub file that was made with it")
	}
	if block.Type != publicKeyType {
		return PublicKey{}, fmt.Errorf("it holds a %q, not a public key", block.Type)
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return PublicKey{}, errors.New("the public key in it is damaged, or of an unknown kind")
	}
	return NewPublicKey(key)
}

// IsPEM tells a key written in place from the path of a file.
func IsPEM(value string) bool { return strings.Contains(value, "-----BEGIN ") }

// DecodePEM returns the one PEM block in data. It takes keys as people save
// and paste them: with a BOM, as UTF-16, indented, or with "\n" spelled out.
func DecodePEM(data []byte) (*pem.Block, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, err
	}
	var tidy []byte
	for line := range strings.Lines(strings.NewReplacer(`\n`, "\n", "\r\n", "\n", "\r", "\n").Replace(text)) {
		if line = strings.TrimSpace(line); line != "" {
			tidy = append(tidy, line+"\n"...)
		}
	}
	block, rest := pem.Decode(tidy)
	if block != nil && block.Type == "EC PARAMETERS" { // `openssl ecparam -genkey` puts the curve before the key
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return nil, fault.New("it is not a key in PEM form").Hint("`skillpm keygen` makes a key pair")
	}
	if IsPEM(string(rest)) {
		return nil, errors.New("it holds more than one key or certificate; give each its own file")
	}
	return block, nil
}

// Crypto returns the key as the crypto packages know it.
func (k PublicKey) Crypto() crypto.PublicKey { return k.key }

// PEM returns the key as it stands in a .pub file.
func (k PublicKey) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: publicKeyType, Bytes: k.der}))
}

// Signer returns the signer whose signatures k checks.
func (k PublicKey) Signer() Signer {
	sum := sha256.Sum256(k.der)
	return Signer{Key: "sha256:" + hex.EncodeToString(sum[:])}
}

// Hint returns the fingerprint as a Sigstore bundle spells it.
func (k PublicKey) Hint() string {
	sum := sha256.Sum256(k.der)
	return base64.StdEncoding.EncodeToString(sum[:])
}
