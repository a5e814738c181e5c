package skill

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
)

// Summary is as much of a package as resolving and searching need. As JSON it
// is a release's config blob.
type Summary struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Description  string            `json:"description"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Content      string            `json:"content"`
	Capabilities []Capability      `json:"capabilities,omitempty"`
}

const alteredHint = "a tag was moved or the package was altered; tell its publisher"

// ParseSummary reads a release's config blob, and refuses one that is not of
// the name and version that it was found under. The version is "" for a
// release that was asked for by digest, or by a tag such as "latest".
func ParseSummary(config []byte, name, version string) (Summary, error) {
	var s Summary
	if err := json.Unmarshal(config, &s); err != nil {
		return Summary{}, fault.Refuse("its config is not valid: %w", err)
	}
	if _, err := semver.StrictNewVersion(s.Version); err != nil || ValidateName(s.Name) != nil || !strings.HasPrefix(s.Content, "h1:") {
		return Summary{}, fault.Refuse("its config lacks a valid name, version or content hash")
	}
	if err := ValidateDependencies(s.Dependencies); err != nil {
		return Summary{}, fault.Refuse("its config is not valid: %w", err)
	}
	if s.Name != name || version != "" && s.Version != version {
		return Summary{}, fault.Refuse("it holds %s %s, not %s", s.Name, s.Version, strings.TrimSpace(name+" "+version)).Hint(alteredHint)
	}
	return s, nil
}

// CheckPackage refuses an archive's package unless s, the release's config,
// describes it truly. Whoever chose the release went by the config.
func (s Summary) CheckPackage(p *Package) error {
	if fact := s.Disagreement(p.Summary); fact != "" {
		return fault.Refuse("its config and its archive disagree on the %s", fact).Hint(alteredHint)
	}
	return nil
}

// Disagreement returns the first fact on which two summaries differ, or "".
func (s Summary) Disagreement(other Summary) string {
	switch {
	case s.Name != other.Name:
		return "name"
	case s.Version != other.Version:
		return "version"
	case s.Content != other.Content:
		return "content hash"
	case s.Description != other.Description:
		return "description"
	case !maps.Equal(s.Dependencies, other.Dependencies):
		return "dependencies"
	case !slices.Equal(s.Capabilities, other.Capabilities):
		return "capabilities"
	}
	return ""
}
