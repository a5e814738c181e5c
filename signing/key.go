package signing

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/signing/identity"
)

const (
	// KeyVariable names the environment variable that holds a private key,
	// as PEM or as the path of a file.
	KeyVariable = "SKILLPM_KEY"
	// PasswordVariable names the one that holds its password.
	PasswordVariable = "SKILLPM_KEY_PASSWORD"
)

// ErrNoKey means that FindKey had nowhere left to look.
var ErrNoKey = errors.New("there is no signing key")

// PrivateKey is a Credential that signs without any network.
type PrivateKey struct {
	signer    crypto.Signer
	public    PublicKey
	algorithm signature.AlgorithmDetails
}

// AskPassword asks the user for the password of the key called name.
type AskPassword func(name string) ([]byte, error)

// GenerateKey makes an ECDSA P-256 key, as cosign does.
func GenerateKey() (*PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return newPrivateKey(key)
}

func newPrivateKey(key crypto.PrivateKey) (*PrivateKey, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errors.New("a key of this kind cannot sign")
	}
	algorithm, err := signature.GetDefaultAlgorithmDetails(signer.Public())
	if err != nil {
		return nil, err
	}
	public, err := identity.NewPublicKey(signer.Public())
	if err != nil {
		return nil, err
	}
	return &PrivateKey{signer, public, algorithm}, nil
}

// FindKey loads the key at path or, if path is "", the one in SKILLPM_KEY, or
// else the default one in configDir. See ParseKey for the password.
func FindKey(path, configDir string, ask AskPassword) (*PrivateKey, error) {
	if path != "" {
		return LoadKey(path, ask)
	}
	switch value := os.Getenv(KeyVariable); {
	case identity.IsPEM(value):
		return ParseKey(KeyVariable, []byte(value), ask)
	case value != "":
		data, err := yamlfile.Read(value)
		if err != nil {
			// The error would quote the value, which may be a mangled secret.
			return nil, fault.New("%s is neither a key in PEM form nor the path of a file that can be read", KeyVariable).
				Hint("set it to the whole of the .key file, with its BEGIN and END lines")
		}
		return ParseKey(value, data, ask)
	}
	path = DefaultKeyFiles(configDir).Private
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New("%w", ErrNoKey).Hint("make one with `skillpm keygen`, or pass --key FILE or --keyless")
	}
	return LoadKey(path, ask)
}

// LoadKey reads the private key in the file at path.
func LoadKey(path string, ask AskPassword) (*PrivateKey, error) {
	if identity.IsPEM(path) {
		return nil, fault.Usage("a key was given where the path of its file is needed").Hint("put the key in %s instead", KeyVariable)
	}
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New("%s does not exist", path).Hint("check the path")
	}
	if err != nil {
		return nil, err
	}
	return ParseKey(path, data, ask)
}

// ParseKey reads a private key in PEM form, plain or encrypted; errors call it
// name. The password is SKILLPM_KEY_PASSWORD if that is set. Otherwise an
// empty one is tried, and then ask, which may be nil.
func ParseKey(name string, data []byte, ask AskPassword) (*PrivateKey, error) {
	block, err := identity.DecodePEM(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	switch {
	case block.Type == string(cryptoutils.PublicKeyPEMType):
		return nil, fault.New("%s is a public key, and signing needs the private one", name).
			Hint("give the .key file that was made with it")
	case !strings.HasSuffix(block.Type, "PRIVATE KEY") || strings.HasPrefix(block.Type, "OPENSSH"):
		return nil, fault.New("%s holds a %q, which skillpm cannot sign with", name, block.Type).
			Hint("`skillpm keygen` makes a key pair")
	}
	encrypted := strings.HasPrefix(block.Type, "ENCRYPTED")
	open := func(password []byte) (crypto.PrivateKey, error) {
		if encrypted {
			// Decrypting takes 64 MiB. Until that is collected, the collector
			// lets the heap grow to twice as much.
			defer runtime.GC()
		}
		return cryptoutils.UnmarshalPEMToPrivateKey(pem.EncodeToMemory(block), staticPassword(password))
	}

	password, given := os.LookupEnv(PasswordVariable)
	key, err := open([]byte(password))
	if err != nil && encrypted {
		if given || ask == nil {
			return nil, fault.New("%s: the password is wrong or missing, or the key is damaged", name).
				Hint("set %s to the key's password", PasswordVariable)
		}
		typed, askErr := ask(name)
		if askErr != nil {
			return nil, askErr
		}
		if key, err = open(typed); err != nil {
			return nil, fault.New("%s: the password is wrong, or the key is damaged", name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: the key is damaged: %w", name, err)
	}
	private, err := newPrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return private, nil
}

// staticPassword never yields nil, which cryptoutils takes for "not encrypted".
func staticPassword(password []byte) cryptoutils.PassFunc {
	return cryptoutils.StaticPasswordFunc(append([]byte{}, password...))
}

// Public returns the half of the pair that may be shared.
func (k *PrivateKey) Public() PublicKey { return k.public }

// EncryptedPEM returns the key as cosign stores it. The password may be empty.
func (k *PrivateKey) EncryptedPEM(password []byte) ([]byte, error) {
	der, err := cryptoutils.MarshalPrivateKeyToEncryptedDER(k.signer, staticPassword(password))
	if err != nil {
		return nil, err
	}
	return cryptoutils.PEMEncode(cryptoutils.EncryptedSigstorePrivateKeyPEMType, der), nil
}

// PlainPEM returns the key as unencrypted PKCS #8. It loads at once, where
// decrypting is slow by design, but cosign cannot sign with it.
func (k *PrivateKey) PlainPEM() ([]byte, error) {
	return cryptoutils.MarshalPrivateKeyToPEM(k.signer)
}

// Signer implements Credential.
func (k *PrivateKey) Signer(context.Context) (Signer, error) { return k.public.Signer(), nil }

// Sign implements Credential.
func (k *PrivateKey) Sign(ctx context.Context, subjects Subjects, predicate Predicate) ([]byte, error) {
	payload, err := encodeStatement(subjects, predicate, k.public.PEM())
	if err != nil {
		return nil, err
	}
	return signBundle(payload, k, sign.BundleOptions{Context: ctx})
}
