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

// verifyingFlags name signers to trust for one command; [session.trustedSigners]
// reads them.
func verifyingFlags() []cli.Flag {
	return append(signerFlags(), trustedRootFlag())
}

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
		path := s.flags.String(flag)
		if path == "" {
			continue
		}
		// It is read only if needed, but a mistyped path should not wait for that.
		if _, err := os.Stat(path); err != nil {
			return nil, fault.New("--%s: %w", flag, err)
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
	path, keyless := s.flags.String("key"), s.flags.Bool("keyless")
	switch {
	case keyless && s.flags.IsSet("key"):
		return nil, fault.Usage("--key and --keyless are two ways to sign").Hint("leave one out")
	case s.flags.IsSet("key") && path == "":
		return nil, s.command.misused("--key is empty")
	case s.flags.IsSet("signing-config") && !keyless:
		return nil, fault.Usage("--signing-config is for keyless signing").Hint("add --keyless, or leave it out")
	}
	manager, err := s.sigstoreManager()
	if err != nil {
		return nil, err
	}
	var browser *signing.Browser
	var ask signing.AskPassword
	if s.terminal.Interactive() {
		browser = &signing.Browser{In: s.terminal.In, Out: os.Stderr}
		ask = func(name string) ([]byte, error) {
			password, err := s.password("Password for "+name+":", "set "+signing.PasswordVariable)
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

// trustedSigners returns those whom verifyingFlags name, for
// [pkgmgr.Manager.LoadChecks], and gives the Manager --trusted-root.
func (s *session) trustedSigners() ([]policy.NamedSigner, error) {
	if _, err := s.sigstoreManager(); err != nil {
		return nil, err
	}
	return s.namedSigners("")
}

// namedSigners reads signerFlags. If name is "", each signer has its default.
func (s *session) namedSigners(name string) ([]policy.NamedSigner, error) {
	var specs []policy.SignerSpec
	for _, flag := range []string{"key", "identity", "issuer"} {
		if s.flags.IsSet(flag) && s.flags.String(flag) == "" {
			return nil, s.command.misused("--%s is empty", flag)
		}
	}
	if s.flags.IsSet("key") {
		specs = append(specs, policy.SignerSpec{Name: name, Key: s.flags.String("key")})
	}
	if s.flags.IsSet("identity") != s.flags.IsSet("issuer") {
		return nil, fault.Usage("--identity and --issuer go together").
			Hint("the issuer of GitHub Actions is https://token.actions.githubusercontent.com")
	}
	if s.flags.IsSet("identity") {
		specs = append(specs, policy.SignerSpec{Name: name, Issuer: s.flags.String("issuer"), Identity: s.flags.String("identity")})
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
