package skill

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

// Manifest is skillpm.yaml: what a package says beyond its SKILL.md. It is a
// file of its own because claude.ai refuses unknown keys in frontmatter.
type Manifest struct {
	Name        string `yaml:"name,omitempty"`
	Version     string `yaml:"version,omitempty"`
	Description string `yaml:"description,omitempty"` // for a package with no SKILL.md
	// Dependencies maps a repository, or the bare name of a sibling in the same
	// namespace, to a range of versions.
	Dependencies map[string]string `yaml:"dependencies,omitempty"`
	Evals        EvalSettings      `yaml:"evals,omitempty"`
	Exclude      []string          `yaml:"exclude,omitempty"` // in gitignore's syntax
	Commands     []string          `yaml:"commands,omitempty"`
	Agents       []string          `yaml:"agents,omitempty"`
	Hooks        string            `yaml:"hooks,omitempty"`
}

// EvalSettings says where a skill's trigger cases are, and what share of them
// must pass.
type EvalSettings struct {
	File      string   `yaml:"file,omitempty"`
	Threshold *float64 `yaml:"threshold,omitempty"`
}

// MaxDependencies bounds the direct dependencies of one package.
const MaxDependencies = 100

// ParseManifest reads a skillpm.yaml.
func ParseManifest(data []byte) (Manifest, error) {
	var m Manifest
	if err := yamlfile.Decode(ManifestFile, data, &m); err != nil {
		return Manifest{}, err
	}
	if err := m.normalize(); err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", ManifestFile, err)
	}
	return m, nil
}

func (m *Manifest) normalize() (err error) {
	// Space around a value means nothing here, and the yaml package cannot
	// write back a block of text that starts with it.
	for _, text := range []*string{&m.Name, &m.Description, &m.Evals.File, &m.Hooks} {
		*text = strings.TrimSpace(*text)
	}
	for source, wanted := range m.Dependencies {
		m.Dependencies[source] = strings.TrimSpace(wanted)
	}
	if m.Version != "" {
		if m.Version, err = ParseVersion(m.Version); err != nil {
			return err
		}
	}
	if t := m.Evals.Threshold; t != nil && !(0 < *t && *t <= 1) {
		return fmt.Errorf("the threshold %v is not a share above 0 and up to 1, such as 0.9", *t)
	}
	for _, list := range [][]string{m.Commands, m.Agents, m.Exclude} {
		for i, name := range list {
			list[i] = strings.TrimPrefix(norm.NFC.String(strings.TrimSpace(name)), "./")
		}
	}
	m.Hooks = strings.TrimPrefix(norm.NFC.String(m.Hooks), "./")
	return ValidateDependencies(m.Dependencies)
}

// ValidateDependencies reports the first dependency that could not be resolved
// whatever a registry held.
func ValidateDependencies(dependencies map[string]string) error {
	if len(dependencies) > MaxDependencies {
		return fmt.Errorf("there are more than the limit of %d dependencies", MaxDependencies)
	}
	for _, source := range slices.Sorted(maps.Keys(dependencies)) {
		if err := ValidateName(path.Base(source)); err != nil {
			return fmt.Errorf("the dependency %q: %w", source, err)
		}
		if wanted := dependencies[source]; wanted != "" {
			if _, err := semver.NewConstraint(wanted); err != nil {
				return fmt.Errorf("the dependency %s: %q is not a range of versions, such as ^1.2", source, wanted)
			}
		}
	}
	return nil
}

// ParseVersion returns a version in full: "1.3" and "v1.3.0" are "1.3.0".
func ParseVersion(text string) (string, error) {
	version, err := semver.NewVersion(strings.TrimSpace(text))
	if err != nil {
		return "", fmt.Errorf("%q is not a version, such as 1.2.0", text)
	}
	return version.String(), nil
}

// Stamp returns the package's tree with its name and version written into the
// manifest, ready to be packed. A version given here wins over the package's.
func (p *Package) Stamp(version string) (*Tree, error) {
	if version == "" {
		version = p.Version
	}
	if version == "" {
		return nil, fault.New("%s has no version", p.Name).Hint("pass --version 1.0.0, or put `version: 1.0.0` in %s", ManifestFile)
	}
	version, err := ParseVersion(version)
	if err != nil {
		return nil, err
	}
	if strings.Contains(version, "+") {
		return nil, fmt.Errorf("the version %s has a +, which a registry's tag cannot hold", version)
	}
	// The manifest is written afresh, so that comments and line endings, which
	// differ between checkouts, do not change a release.
	manifest := p.Manifest
	manifest.Name, manifest.Version = p.Name, version
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(manifest); err != nil {
		return nil, err
	}
	return p.Tree.With(ManifestFile, out.Bytes()), nil
}
