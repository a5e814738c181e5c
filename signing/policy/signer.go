package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing/identity"
)

// SignerSpec describes a signer as a file or a flag does: by Key, or by Issuer
// and Identity.
type SignerSpec struct {
	// Name is what output calls the signer. It defaults to the key file's
	// name, or to the identity.
	Name string `yaml:"name,omitempty"`
	// Key is a public key as PEM, or the path of its file.
	Key string `yaml:"key,omitempty"`
	// Issuer is matched exactly.
	Issuer string `yaml:"issuer,omitempty"`
	// Identity may hold "*". A workflow without "@REF" matches at any ref.
	Identity string `yaml:"identity,omitempty"`
}

// NamedSigner is a SignerSpec that has been checked, and its key read.
type NamedSigner struct {
	Name string `json:"name"`
	// Signer's Identity is a pattern.
	identity.Signer
	key *identity.PublicKey
}

// keyReader reads the key file that a SignerSpec names.
type keyReader func(path string) ([]byte, error)

// keysBeside reads paths relative to file.
func keysBeside(file string) keyReader {
	return func(path string) ([]byte, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(file), path)
		}
		return readNamed(path)
	}
}

// Resolve checks s and reads its key, relative to the working folder.
func (s SignerSpec) Resolve() (NamedSigner, error) { return s.resolve(readNamed) }

func (s SignerSpec) resolve(readKey keyReader) (NamedSigner, error) {
	switch {
	case s.Key != "" && (s.Issuer != "" || s.Identity != ""):
		return NamedSigner{}, errors.New("a signer is a key, or an issuer and an identity, not both")
	case s.Key != "":
		return s.resolveKey(readKey)
	case s.Issuer == "" || s.Identity == "":
		return NamedSigner{}, errors.New("a signer needs a key, or both an issuer and an identity")
	case !strings.Contains(s.Issuer, "://") || strings.Contains(s.Issuer, "*"):
		return NamedSigner{}, fault.New("the issuer %q is not an exact URL", s.Issuer).
			Hint("GitHub Actions is https://token.actions.githubusercontent.com")
	case strings.HasPrefix(s.Identity, "^") || strings.HasPrefix(s.Identity, ".*") || strings.Contains(s.Identity, "/.*") || strings.Contains(s.Identity, "@.*"):
		return NamedSigner{}, fault.New("the identity %q looks like a regular expression", s.Identity).Hint(`write "*" for any text`)
	}
	return NamedSigner{Name: cmp.Or(s.Name, s.Identity), Signer: identity.Signer{Issuer: s.Issuer, Identity: s.Identity}}, nil
}

func (s SignerSpec) resolveKey(readKey keyReader) (NamedSigner, error) {
	data, subject := []byte(s.Key), "key"
	if !identity.IsPEM(s.Key) {
		var err error
		if data, err = readKey(s.Key); err != nil {
			return NamedSigner{}, err
		}
		subject, s.Name = s.Key, cmp.Or(s.Name, strings.TrimSuffix(path.Base(filepath.ToSlash(s.Key)), path.Ext(s.Key)))
	}
	key, err := identity.ParsePublicKey(data)
	if err != nil {
		return NamedSigner{}, fmt.Errorf("%s: %w", subject, err)
	}
	return NamedSigner{cmp.Or(s.Name, key.Signer().String()), key.Signer(), &key}, nil
}

// Matches reports whether signer is the one that n describes.
func (n NamedSigner) Matches(signer identity.Signer) bool {
	if signer.IsZero() || n.Key != signer.Key || n.Issuer != signer.Issuer {
		return false
	}
	if !strings.HasPrefix(signer.Identity, "https://") {
		return matchText(n.Identity, signer.Identity)
	}
	// Whoever can push a branch chooses the ref. It is matched apart, so that
	// it cannot supply the text that the pattern wants of the workflow.
	wantWorkflow, wantRef, hasRef := strings.Cut(n.Identity, "@")
	workflow, ref, _ := strings.Cut(signer.Identity, "@")
	return matchText(wantWorkflow, workflow) && (!hasRef || matchText(wantRef, ref))
}
