package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/audit"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// Listing is as much of a skill as a list shows. Every listing is in memory,
// and is never changed once it is there.
type Listing struct {
	Repository  string     `json:"repository"`
	Description string     `json:"description"` // of the current version
	Versions    []*Version `json:"versions"`    // the highest first; never empty
}

// Version is one line of a skill's history.
type Version struct {
	Number       string             `json:"number"`
	Manifest     digest.Digest      `json:"manifest"`
	Published    time.Time          `json:"published"`
	Aliases      []string           `json:"aliases,omitempty"` // other tags that name it
	Capabilities []skill.Capability `json:"capabilities,omitempty"`
	// FlatDigest is that of the files as skill.WriteFlatArchive writes them. It
	// is "" for a package with no SKILL.md.
	FlatDigest digest.Digest `json:"flat_digest,omitempty"`

	Signer      signing.Signer `json:"signer,omitzero"`
	Evals       string         `json:"evals,omitempty"` // such as "6/6"; "" if no case was run
	EvalsPassed bool           `json:"evals_passed,omitempty"`
	Yank        *signing.Yank  `json:"yank,omitempty"`
	// Problem says why its signatures could not be verified, if they could not.
	Problem string `json:"problem,omitempty"`

	// Basis stands for the referrers from which this was worked out.
	Basis digest.Digest `json:"basis,omitempty"`
}

// Detail is all that a version's page shows beyond its [Version]. It is worked
// out when the version is published, so that a page costs one small read.
type Detail struct {
	Summary      skill.Summary      `json:"summary"`
	License      string             `json:"license,omitempty"`
	Archive      ocispec.Descriptor `json:"archive"`
	Files        []File             `json:"files"`
	Text         string             `json:"text,omitempty"` // the start of SKILL.md's body, for searching
	HTML         string             `json:"html,omitempty"` // the body, rendered and sanitised
	Audit        *audit.Report      `json:"audit"`
	Dependencies []vet.Dependency   `json:"dependencies,omitempty"`

	// Upload is nil if claude.ai would refuse the skill; NoUpload then says why.
	Upload   *claudeai.Upload `json:"upload,omitempty"`
	NoUpload string           `json:"no_upload,omitempty"`

	Statement *signing.Statement `json:"statement,omitempty"`
	Approvers []signing.Signer   `json:"approvers,omitempty"`
}

// File is one file of a version.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Sum        string `json:"sum"`
	Executable bool   `json:"executable,omitempty"`
}

// Name returns the skill's name.
func (l *Listing) Name() string {
	_, name := registry.Split(l.Repository)
	return name
}

// Namespace returns the part of the repository before the name, which may be "".
func (l *Listing) Namespace() string {
	namespace, _ := registry.Split(l.Repository)
	return namespace
}

// Current returns the version to show: the highest that is not yanked, and not
// a pre-release if that can be helped.
func (l *Listing) Current() *Version {
	for _, acceptable := range []func(*Version) bool{
		func(v *Version) bool { return v.Yank == nil && !strings.Contains(v.Number, "-") },
		func(v *Version) bool { return v.Yank == nil },
	} {
		if i := slices.IndexFunc(l.Versions, acceptable); i >= 0 {
			return l.Versions[i]
		}
	}
	return l.Versions[0]
}

// Version returns the version with that number, or nil.
func (l *Listing) Version(number string) *Version {
	if i := slices.IndexFunc(l.Versions, func(v *Version) bool { return v.Number == number }); i >= 0 {
		return l.Versions[i]
	}
	return nil
}

// Created returns when the skill was first published.
func (l *Listing) Created() time.Time { return slices.MinFunc(l.Versions, byDate).Published }

// Updated returns when it was last published.
func (l *Listing) Updated() time.Time { return slices.MaxFunc(l.Versions, byDate).Published }

func byDate(a, b *Version) int { return a.Published.Compare(b.Published) }

// SearchResult returns the listing as the search API gives it.
func (l *Listing) SearchResult() registry.SearchResult {
	current := l.Current()
	return registry.SearchResult{Repository: l.Repository, Version: current.Number, Description: l.Description, Yanked: current.Yank != nil}
}

// Before returns the next lower version, or nil.
func (l *Listing) Before(version *Version) *Version {
	if i := slices.Index(l.Versions, version); i+1 < len(l.Versions) {
		return l.Versions[i+1]
	}
	return nil
}
