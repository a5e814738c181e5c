package cli

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// signingFlags choose how to sign; [session.credential] reads them.
func signingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "key", Usage: "sign with the private key in `FILE`, not $" + signing.KeyVariable + " or your default key"},
		&cli.BoolFlag{Name: "keyless", Usage: "sign as the CI job or after a browser login; Sigstore logs it publicly"},
		trustedRootFlag(),
		&cli.StringFlag{Name: "signing-config", Usage: "the signing config `FILE` of a private Sigstore"},
	}
}

// signerFlags name signers to trust; [session.namedSigners] reads them.
func signerFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "key", Usage: "trust the public key in `FILE`"},
		&cli.StringFlag{Name: "identity", Usage: "trust the keyless signer `NAME`, an e-mail address or workflow; * is any text"},
		&cli.StringFlag{Name: "issuer", Usage: "the `URL` of the issuer that vouches for --identity"},
	}
}

func trustedRootFlag() cli.Flag {
	return &cli.StringFlag{Name: "trusted-root", Usage: "the trusted root `FILE` of a private Sigstore"}
}

// sigstoreManager returns the Manager, with the flags that name a private
// Sigstore laid over the user's configuration.
func (s *session) sigstoreManager() (*pkgmgr.Manager, error) {
	manager, err := s.manager()
	if err != nil {
		return nil, err
	}
	for flag, setting := range map[string]*string{"trusted-root": &manager.Config.TrustedRoot, "signing-config": &manager.Config.SigningConfig} {
		path := s.Flags.String(flag)
		if path == "" {
			continue
		}
		// It is read only if needed, but a mistyped path should not wait for that.
		if _, err := os.Stat(path); err != nil {
			return nil, fault.New("--%s: %w", flag, err).Hint("check the path")
		}
		if *setting, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	return manager, nil
}

// credential returns what signingFlags chose. Call it before any long work: it
// may ask for a password, and fails if there is nothing to sign with.
func (s *session) credential() (signing.Credential, error) {
	path, keyless := s.Flags.String("key"), s.Flags.Bool("keyless")
	switch {
	case keyless && path != "":
		return nil, exclusive("--key", "--keyless")
	case s.Flags.IsSet("signing-config") && !keyless:
		return nil, fault.Usage("--signing-config is for keyless signing").Hint("add --keyless, or leave it out")
	}
	manager, err := s.sigstoreManager()
	if err != nil {
		return nil, err
	}
	var browser *signing.Browser
	var ask signing.AskPassword
	if s.Terminal.Interactive() {
		browser = &signing.Browser{In: s.Terminal.In, Out: os.Stderr}
		ask = func(name string) ([]byte, error) {
			password, err := s.Terminal.Password(s.Context, "Password for "+name+":")
			return []byte(password), err
		}
	}
	if keyless {
		return credentialOrError(signing.NewKeyless(manager.Sigstore(), browser))
	}
	return credentialOrError(signing.FindKey(path, manager.Config.Dir, ask))
}

// credentialOrError keeps a nil pointer from becoming a Credential that is not nil.
func credentialOrError(credential signing.Credential, err error) (signing.Credential, error) {
	if err != nil {
		return nil, err
	}
	return credential, nil
}

// verifier returns the Manager, and the signers whom this one command trusts.
func (s *session) verifier() (*pkgmgr.Manager, []policy.NamedSigner, error) {
	manager, err := s.sigstoreManager()
	if err != nil {
		return nil, nil, err
	}
	trusted, err := s.namedSigners("")
	return manager, trusted, err
}

// namedSigners reads signerFlags. If name is "", each signer has its default.
func (s *session) namedSigners(name string) ([]policy.NamedSigner, error) {
	var specs []policy.SignerSpec
	if s.Flags.IsSet("key") {
		specs = append(specs, policy.SignerSpec{Name: name, Key: s.Flags.String("key")})
	}
	if s.Flags.IsSet("identity") != s.Flags.IsSet("issuer") {
		return nil, fault.Usage("--identity and --issuer go together").
			Hint("the issuer of GitHub Actions is https://token.actions.githubusercontent.com")
	}
	if s.Flags.IsSet("identity") {
		specs = append(specs, policy.SignerSpec{Name: name, Issuer: s.Flags.String("issuer"), Identity: s.Flags.String("identity")})
	}
	signers := make([]policy.NamedSigner, len(specs))
	for i, spec := range specs {
		var err error
		if signers[i], err = spec.Resolve(); err != nil {
			return nil, err
		}
	}
	return signers, nil
}
