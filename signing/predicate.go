package signing

import (
	"slices"
	"time"
)

// Kind says what a signature means.
type Kind string

// The first three kinds are skillpm's own statements.
const (
	KindRelease  Kind = "release"
	KindApproval Kind = "approval"
	KindYank     Kind = "yank"
	// KindSignature is from `cosign sign` or `cosign sign-blob`. It vouches
	// for a digest and says nothing more.
	KindSignature Kind = "signature"
	// KindOther is some other tool's attestation, such as a bill of
	// materials. It is soundly signed, but does not vouch for a release.
	KindOther Kind = "other"
)

// The in-toto predicate type of each kind.
const (
	ReleaseType  = "https://github.com/skillpm/skillpm/release/v1"
	ApprovalType = "https://github.com/skillpm/skillpm/approval/v1"
	YankType     = "https://github.com/skillpm/skillpm/yank/v1"
	CosignType   = "https://sigstore.dev/cosign/sign/v1"
)

// Predicate is what a statement says: a Release, an Approval or a Yank.
type Predicate interface {
	// PredicateType returns the URI that names the predicate in a statement.
	PredicateType() string
	archiveName() string
}

// Release is a publisher's account of one version.
type Release struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	ContentHash string `json:"content_hash"`
	Repository  string `json:"repository,omitempty"` // where the source is kept, without credentials
	Commit      string `json:"commit,omitempty"`
	Dirty       bool   `json:"dirty"`             // the files differed from Commit
	Builder     string `json:"builder,omitempty"` // the program or CI run that packed it
	Evals       Evals  `json:"evals"`
}

// Approval is a countersignature: someone other than the publisher checked
// this version and lets it be installed.
type Approval struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	ContentHash string `json:"content_hash"`
	Source      string `json:"source,omitempty"` // where it was promoted from
}

// Yank withdraws a version or, with Undo, brings it back. A registry cannot
// be relied on to delete, so the statements pile up and the latest holds.
type Yank struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Reason  string    `json:"reason,omitempty"`
	Undo    bool      `json:"undo,omitempty"`
	Time    time.Time `json:"time"` // set by After
}

// PredicateType returns ReleaseType.
func (Release) PredicateType() string { return ReleaseType }

// PredicateType returns ApprovalType.
func (Approval) PredicateType() string { return ApprovalType }

// PredicateType returns YankType.
func (Yank) PredicateType() string { return YankType }

func (r Release) archiveName() string  { return archiveName(r.Name, r.Version) }
func (a Approval) archiveName() string { return archiveName(a.Name, a.Version) }
func (y Yank) archiveName() string     { return archiveName(y.Name, y.Version) }

func archiveName(name, version string) string { return name + "-" + version + ".skill" }

// After returns y dated now or, if a clock was wrong, just after the latest of
// earlier, so that y takes effect either way.
func (y Yank) After(earlier []Yank) Yank {
	y.Time = time.Now().UTC()
	for _, other := range earlier {
		if !y.Time.After(other.Time) {
			y.Time = other.Time.Add(time.Millisecond)
		}
	}
	return y
}

// Yanked returns the latest of yanks, and whether it leaves the version
// withdrawn. A tie withdraws. Pass only the yanks whose signers count.
func Yanked(yanks []Yank) (Yank, bool) {
	if len(yanks) == 0 {
		return Yank{}, false
	}
	latest := slices.MaxFunc(yanks, func(a, b Yank) int {
		switch order := a.Time.Compare(b.Time); {
		case order != 0 || a.Undo == b.Undo:
			return order
		case a.Undo:
			return -1
		}
		return 1
	})
	return latest, !latest.Undo
}
