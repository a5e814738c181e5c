package lockfile

import (
	"errors"
	"fmt"
	"slices"
)

// Entry pins one skill. Exactly one of OCI, Git, URL, Archive and Local is
// set, and says which of the fields in its group apply.
type Entry struct {
	Version string `json:"version,omitempty"` // strict semver, if the skill has a version

	OCI       string `json:"oci,omitempty"`       // repository, as HOST/PATH
	Tag       string `json:"tag,omitempty"`       // only if a tag that is not a version was asked for
	Manifest  string `json:"manifest,omitempty"`  // digest of the OCI manifest
	Signature string `json:"signature,omitempty"` // digest of the Sigstore bundle, if signed
	Signer    Signer `json:"signer,omitzero"`

	Git    string `json:"git,omitempty"` // URL
	Ref    string `json:"ref,omitempty"` // as asked: a branch, a tag or a range
	Commit string `json:"commit,omitempty"`

	URL   string `json:"url,omitempty"`
	Index string `json:"index,omitempty"` // the well-known index that listed URL

	// Archive and Local are an archive and a folder on disk, whose path stands
	// only in skills.yaml. A folder is followed, so it has no Content.
	Archive bool `json:"archive,omitempty"`
	Local   bool `json:"local,omitempty"`

	Digest string `json:"digest,omitempty"` // of URL or Archive; an old-style Index gives none
	Path   string `json:"path,omitempty"`   // the skill's folder inside a git tree or an archive

	Content      string   `json:"content,omitempty"` // the content hash
	Capabilities []string `json:"capabilities,omitempty"`
	Hooks        string   `json:"hooks,omitempty"`        // digest of the hooks and their scripts
	Dependencies []string `json:"dependencies,omitempty"` // names of other entries
}

// Signer is who signed a release: a key, or an identity and its issuer.
type Signer struct {
	Key      string `json:"key,omitempty"` // sha256:HEX of the public key
	Issuer   string `json:"issuer,omitempty"`
	Identity string `json:"identity,omitempty"`
}

// IsZero reports whether s names nobody, as for an unsigned skill.
func (s Signer) IsZero() bool { return s == Signer{} }

// Equal reports whether e and other would be written the same, so the order of
// capabilities and dependencies does not count.
func (e Entry) Equal(other Entry) bool {
	for _, field := range entryFields() {
		if !field.equal(&e, &other) {
			return false
		}
	}
	return true
}

// pins is a set of the ways in which a skill can be pinned.
type pins uint8

const (
	byOCI pins = 1 << iota
	byGit
	byURL
	byArchive
	byFolder

	pinned = byOCI | byGit | byURL | byArchive
	anyPin = pinned | byFolder
)

// entryField is one key of an entry. One of text, flag, list and signer is set.
type entryField struct {
	key      string
	selects  pins // the kind of pin that having this key makes an entry
	allowed  pins
	required pins
	check    func(string) error // of text, or of each item of list

	text   func(*Entry) *string
	flag   func(*Entry) *bool
	list   func(*Entry) *[]string
	signer func(*Entry) *Signer
}

// entryFields lists an entry's keys in the order in which they are written: what
// a reviewer reads comes before the sums.
func entryFields() []entryField {
	return []entryField{
		{key: "version", allowed: anyPin, check: checkVersion, text: func(e *Entry) *string { return &e.Version }},
		{key: "oci", selects: byOCI, allowed: byOCI, check: checkRepository, text: func(e *Entry) *string { return &e.OCI }},
		{key: "git", selects: byGit, allowed: byGit, check: checkGitURL, text: func(e *Entry) *string { return &e.Git }},
		{key: "index", allowed: byURL, check: checkWebURL, text: func(e *Entry) *string { return &e.Index }},
		{key: "url", selects: byURL, allowed: byURL, check: checkWebURL, text: func(e *Entry) *string { return &e.URL }},
		{key: "archive", selects: byArchive, allowed: byArchive, flag: func(e *Entry) *bool { return &e.Archive }},
		{key: "local", selects: byFolder, allowed: byFolder, flag: func(e *Entry) *bool { return &e.Local }},
		{key: "tag", allowed: byOCI, check: checkTag, text: func(e *Entry) *string { return &e.Tag }},
		{key: "ref", allowed: byGit, check: checkText, text: func(e *Entry) *string { return &e.Ref }},
		{key: "path", allowed: pinned, check: checkPath, text: func(e *Entry) *string { return &e.Path }},
		{key: "capabilities", allowed: anyPin, check: checkCapability, list: func(e *Entry) *[]string { return &e.Capabilities }},
		{key: "dependencies", allowed: anyPin, check: checkText, list: func(e *Entry) *[]string { return &e.Dependencies }},
		{key: "signer", allowed: byOCI | byArchive, signer: func(e *Entry) *Signer { return &e.Signer }},
		{key: "manifest", allowed: byOCI, required: byOCI, check: checkDigest, text: func(e *Entry) *string { return &e.Manifest }},
		{key: "signature", allowed: byOCI, check: checkDigest, text: func(e *Entry) *string { return &e.Signature }},
		{key: "commit", allowed: byGit, required: byGit, check: checkCommit, text: func(e *Entry) *string { return &e.Commit }},
		{key: "digest", allowed: byURL | byArchive, required: byArchive, check: checkDigest, text: func(e *Entry) *string { return &e.Digest }},
		{key: "content", allowed: pinned, required: pinned, check: checkContentHash, text: func(e *Entry) *string { return &e.Content }},
		{key: "hooks", allowed: anyPin, check: checkDigest, text: func(e *Entry) *string { return &e.Hooks }},
	}
}

func (f *entryField) isSet(e *Entry) bool {
	switch {
	case f.text != nil:
		return *f.text(e) != ""
	case f.flag != nil:
		return *f.flag(e)
	case f.list != nil:
		return len(*f.list(e)) > 0
	default:
		return !f.signer(e).IsZero()
	}
}

func (f *entryField) equal(a, b *Entry) bool {
	switch {
	case f.text != nil:
		return *f.text(a) == *f.text(b)
	case f.flag != nil:
		return *f.flag(a) == *f.flag(b)
	case f.list != nil:
		return sameSet(*f.list(a), *f.list(b))
	default:
		return *f.signer(a) == *f.signer(b)
	}
}

func (f *entryField) validate(e *Entry) error {
	switch {
	case f.text != nil:
		return checkEach(f.key, f.check, *f.text(e))
	case f.list != nil:
		return checkEach(f.key, f.check, *f.list(e)...)
	case f.signer != nil:
		return f.signer(e).validate()
	}
	return nil
}

func (e *Entry) validate() error {
	fields := entryFields()
	var pin *entryField
	for i := range fields {
		if field := &fields[i]; field.selects != 0 && field.isSet(e) {
			if pin != nil {
				return fmt.Errorf("it has both %s and %s, and may have one source", pin.key, field.key)
			}
			pin = field
		}
	}
	if pin == nil {
		return errors.New("it has none of oci, git, url, archive and local")
	}
	for i := range fields {
		switch field := &fields[i]; {
		case !field.isSet(e):
			if field.required&pin.selects != 0 {
				return fmt.Errorf("%s is missing", field.key)
			}
		case field.allowed&pin.selects == 0:
			return fmt.Errorf("%s does not go with %s", field.key, pin.key)
		default:
			if err := field.validate(e); err != nil {
				return err
			}
		}
	}
	if e.URL != "" && e.Digest == "" && e.Index == "" {
		return errors.New("digest is missing")
	}
	return nil
}

func (s Signer) validate() error {
	switch {
	case s.Key != "" && s.Issuer == "" && s.Identity == "":
		return checkEach("signer's key", checkDigest, s.Key)
	case s.Key == "" && s.Issuer != "" && s.Identity != "":
		return checkEach("signer", checkText, s.Issuer, s.Identity)
	}
	return errors.New("signer must have either a key, or an issuer and an identity")
}

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func sameSet(a, b []string) bool {
	return slices.Equal(a, b) || slices.Equal(sortedSet(a), sortedSet(b))
}
