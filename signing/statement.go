package signing

import "github.com/skillpm/skillpm/internal/fault"

// Statement is what a verified bundle says, and who says it.
type Statement struct {
	Kind          Kind   `json:"kind"`
	PredicateType string `json:"predicate_type,omitempty"`
	Signer        Signer `json:"signer"`
	// Digest is the digest that the bundle was verified against.
	Digest string `json:"digest"`
	// Subjects is set for skillpm's own kinds.
	Subjects Subjects `json:"subjects,omitzero"`
	// Workflow is set for a keyless signature made in CI.
	Workflow Workflow `json:"workflow,omitzero"`

	// The one that Kind names is set, and the others are nil.
	Release  *Release  `json:"release,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Yank     *Yank     `json:"yank,omitempty"`
}

// Workflow is what a CI provider told the certificate authority about the run
// that signed. Unlike a Release's Repository and Commit, it is not the
// publisher's own claim.
type Workflow struct {
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Run        string `json:"run,omitempty"`
}

// Package is one party's account of a package. An empty field is one that the
// party does not know, such as the version of a request by digest.
type Package struct {
	Name        string
	Version     string
	ContentHash string
	Subjects
}

// CheckRelease returns nil if s vouches for a release, and the requested, the
// signed and the packed agree. A yank or an approval never does. A plain
// cosign signature does, but it binds only the digest.
func (s *Statement) CheckRelease(requested, packed Package) error {
	if s.Kind != KindRelease && s.Kind != KindSignature {
		return fault.Refuse("the signature is of kind %q, and does not vouch for a release", s.Kind)
	}
	return s.CheckAbout(requested, packed)
}

// CheckAbout returns nil if s, whatever its kind, is about this package: the
// requested, the signed and the packed agree in all that they state.
func (s *Statement) CheckAbout(requested, packed Package) error {
	signed := Package{Subjects: s.Subjects}
	switch {
	case s.Release != nil:
		signed.Name, signed.Version, signed.ContentHash = s.Release.Name, s.Release.Version, s.Release.ContentHash
	case s.Approval != nil:
		signed.Name, signed.Version, signed.ContentHash = s.Approval.Name, s.Approval.Version, s.Approval.ContentHash
	case s.Yank != nil:
		signed.Name, signed.Version = s.Yank.Name, s.Yank.Version
	}
	// Silence would agree with anything, so a statement may not leave these out.
	if s.Kind != KindSignature && (signed.Name == "" || signed.Version == "" || signed.ContentHash == "" && s.Yank == nil) {
		return fault.Refuse("the signed statement does not say which skill, version and content it is about")
	}

	parties := [3]string{"requested", "signed", "packed"}
	for _, field := range []struct {
		name   string
		values [3]string
	}{
		{"name", [3]string{requested.Name, signed.Name, packed.Name}},
		{"version", [3]string{requested.Version, signed.Version, packed.Version}},
		{"content hash", [3]string{requested.ContentHash, signed.ContentHash, packed.ContentHash}},
		{"manifest digest", [3]string{requested.Manifest, signed.Manifest, packed.Manifest}},
		{"archive digest", [3]string{requested.Archive, signed.Archive, packed.Archive}},
	} {
		for _, pair := range [][2]int{{0, 1}, {1, 2}, {0, 2}} {
			if a, b := field.values[pair[0]], field.values[pair[1]]; a != "" && b != "" && a != b {
				return fault.Refuse("the %s %s is %q, but the %s one is %q", parties[pair[0]], field.name, a, parties[pair[1]], b).
					Hint("a tag was moved or the package was altered; tell its publisher")
			}
		}
	}
	return nil
}
