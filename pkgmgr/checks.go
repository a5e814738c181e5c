package pkgmgr

import (
	"path/filepath"

	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// Checks is what an operation judges skills by.
type Checks struct {
	Policy   *policy.Policy
	Trust    *policy.Trust
	Verifier *signing.Verifier
}

// LoadChecks reads the policies and the trusted signers. projectDir is the
// project's root, or "" if the operation concerns no project; trusted are
// further signers, such as those named by flags.
func (m *Manager) LoadChecks(projectDir string, trusted ...policy.NamedSigner) (*Checks, error) {
	rules, err := policy.Load(policy.Locations{ConfigDir: m.Config.Dir, ProjectDir: projectDir, Files: m.Policies})
	if err != nil {
		return nil, err
	}
	trust, err := policy.LoadTrust(m.Config.Dir, rules, trusted...)
	if err != nil {
		return nil, err
	}
	return &Checks{rules, trust, &signing.Verifier{Keys: trust.Keys(), Sigstore: m.Sigstore()}}, nil
}

// Sigstore returns the service for keyless signatures that the user's
// configuration names. It reads and requests nothing until it is used.
func (m *Manager) Sigstore() *signing.Sigstore {
	inConfigDir := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(m.Config.Dir, path)
	}
	return &signing.Sigstore{
		TrustedRoot:   inConfigDir(m.Config.TrustedRoot),
		SigningConfig: inConfigDir(m.Config.SigningConfig),
		CacheDir:      filepath.Join(m.Cache.Dir, "sigstore"),
		Offline:       m.Offline,
		Transport:     web.NewClient(m.Config.PlainHTTP).Transport,
	}
}

// releases returns one operation's view of registries, of the policy and of
// the user's trust; see [Manager.LoadChecks] for the arguments. It contacts
// nothing, and reads no credentials, until a release is asked for.
func (m *Manager) releases(projectDir string, trusted ...policy.NamedSigner) (*release.Reader, error) {
	checks, err := m.LoadChecks(projectDir, trusted...)
	if err != nil {
		return nil, err
	}
	return &release.Reader{
		Registry: registry.NewClient(m.Config.PlainHTTP),
		Cache:    m.Cache,
		Offline:  m.Offline,
		Policy:   checks.Policy,
		Judge:    vet.Judge{Verifier: checks.Verifier, Trust: checks.Trust},
	}, nil
}
