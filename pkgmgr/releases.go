package pkgmgr

import (
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing/policy"
)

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
