package pkgmgr

import (
	"cmp"
	"strings"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// Skill describes one skill of a scope.
type Skill struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Revision is the version, or failing that a short commit or digest.
	Revision string `json:"revision,omitempty"`
	Source   string `json:"source,omitempty"`
	Content  string `json:"content,omitempty"`
	// Signer is who the lock says signed it.
	Signer signing.Signer `json:"signer,omitzero"`
	// VerifiedAs is the name of a trusted signer whose signature was checked.
	VerifiedAs   string   `json:"verified_as,omitempty"`
	Evals        string   `json:"evals,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Dependencies []string `json:"dependencies,omitempty"`
	// Direct is false for a skill that is there only as a dependency.
	Direct bool `json:"direct"`
}

// skillOf describes a lock entry. vetted is nil if its signature is unchecked.
func (w *workspace) skillOf(name string, entry lockfile.Entry, vetted *release.Vetted) Skill {
	want, direct := w.wants.Skills[name]
	described := Skill{
		Name: name, Version: entry.Version, Revision: revisionOf(entry), Source: want.Source, Content: entry.Content,
		Signer: signerOf(entry), Capabilities: entry.Capabilities, Dependencies: entry.Dependencies, Direct: direct,
	}
	if spec := source.Pinned(entry); !spec.IsLocal() {
		described.Source = spec.String()
	}
	if vetted != nil && vetted.Signature != nil {
		described.VerifiedAs = vetted.TrustedAs
		if statement := vetted.Signature.Release; statement != nil {
			described.Evals = statement.Evals.String()
		}
	}
	return described
}

func revisionOf(entry lockfile.Entry) string { return cmp.Or(entry.Version, shortID(entry)) }

func shortID(entry lockfile.Entry) string {
	id := strings.TrimPrefix(cmp.Or(entry.Commit, entry.Manifest, entry.Digest), "sha256:")
	if id == "" && entry.Content != "" { // an older index gives no digest
		id = skill.Sum([]byte(entry.Content))
	}
	return id[:min(len(id), 7)]
}
