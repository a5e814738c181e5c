package resolve

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
)

// Range is a set of versions. The zero value is any that is not a pre-release.
type Range struct {
	text        string
	constraints *semver.Constraints
}

// ParseRange reads a range such as ^1.2, ~1.2.3, 1.x or ">=1.2 <3 || 4". A bare
// 1.2.0 is that version alone, and the empty string is any. A range takes in
// pre-releases only if it names one, as ^2.0.0-0 does.
func ParseRange(text string) (Range, error) {
	if text = strings.TrimSpace(text); text == "" {
		return Range{}, nil
	}
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return Range{}, fault.New("%.100q is not a range of versions", text).Hint("write one such as ^1.2, ~1.2.3 or 1.2.0")
	}
	return Range{text, constraints}, nil
}

// String returns the range as it was written.
func (r Range) String() string { return r.text }

// Allows reports whether version is in the range.
func (r Range) Allows(version *semver.Version) bool {
	if r.constraints == nil {
		return version.Prerelease() == ""
	}
	return r.constraints.Check(version)
}

// Spans is Allows without the rule about pre-releases.
func (r Range) Spans(version *semver.Version) bool {
	if r.constraints == nil {
		return true
	}
	wide := *r.constraints
	wide.IncludePrerelease = true
	return wide.Check(version)
}
