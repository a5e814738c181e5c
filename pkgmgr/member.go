package pkgmgr

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// A member is one skill of a scope, on its way from a want to files on disk.
type member struct {
	name string
	spec source.Spec

	// focus is set if the command is about this skill. Only then is it checked
	// for edits, and only then does --force apply to it.
	focus bool
	// refresh asks for the newest that spec allows, whatever is locked.
	refresh bool
	// optional is set if it is one of many, to be skipped if it is broken.
	optional bool
	// unbounded asks to look past spec's range, and for one to be written afterwards.
	unbounded bool

	// Pinning fills in these.
	locked *lockfile.Entry // what the lock has under its name, from any source
	entry  lockfile.Entry  // what the lock will have
	pinned bool            // entry is taken from the lock, and the files must match it
	chosen *candidate      // where to fetch it, if that is known and it is not pinned
	vetted *release.Vetted
	gone   error // why it keeps its pin though a refresh was asked for

	// Loading fills in these. A member that is already in place is not loaded.
	loaded    bool
	installed scope.Installed // what the record will have
	items     []item
	needs     []vet.Dependency
	uses      []skill.Use
	warnings  []string
	upload    *claudeai.Upload
	borrows   bool  // it links to files elsewhere in its source
	broken    error // why an optional member is skipped
}

// isRelease reports whether the resolver chooses the member's version.
func (m *member) isRelease() bool {
	return m.spec.Kind == source.OCI && m.spec.Ref == "" && m.spec.Digest == ""
}

// sourceFolder returns where a local member is copied from.
func (m *member) sourceFolder() string { return filepath.Join(m.spec.Location, m.spec.Path) }

// admits reports whether a lock entry is one that the member's want allows.
func (m *member) admits(entry lockfile.Entry) bool {
	if !m.spec.Admits(m.name, entry) {
		return false
	}
	return !m.isRelease() || inRange(m.spec.Range, entry.Version)
}

func inRange(text, version string) bool { return fits(resolve.Range.Allows, text, version) }

// fits applies test to a range and a version, and is false if either does not parse.
func fits(test func(resolve.Range, *semver.Version) bool, text, version string) bool {
	wanted, err := resolve.ParseRange(text)
	parsed := parseVersion(version)
	return err == nil && parsed != nil && test(wanted, parsed)
}

// parseVersion returns nil for a skill that has no version.
func parseVersion(text string) *semver.Version {
	version, _ := semver.StrictNewVersion(text)
	return version
}

// changesLock reports whether the command gives the member a new lock entry.
func (m *member) changesLock() bool { return m.locked == nil || !m.locked.Equal(m.entry) }

// basis digests all that a skill's check and installation depended on: its
// entry, where its files go, and what its dependencies are pinned to.
func (w *workspace) basis(entry lockfile.Entry, lock *lockfile.Lock) string {
	entry.Capabilities, entry.Dependencies = slices.Sorted(slices.Values(entry.Capabilities)), slices.Sorted(slices.Values(entry.Dependencies))
	text, _ := json.Marshal(entry) //nolint:errchkjson // it holds only strings and booleans
	text = fmt.Append(text, w.layout)
	for _, name := range entry.Dependencies {
		dependency := lock.Skills[name]
		text = fmt.Append(text, " ", dependency.OCI, "@", dependency.Version)
	}
	return skill.Sum(text)
}

// lockedMember returns a member that stands for what the lock has under name.
func (w *workspace) lockedMember(name string) *member {
	return w.pinnedMember(name, w.lock.Skills[name])
}

func (w *workspace) pinnedMember(name string, entry lockfile.Entry) *member {
	m := &member{name: name, spec: source.Pinned(entry), locked: &entry, entry: entry, pinned: true}
	if spec, err := w.specOf(name); m.spec.IsLocal() && err == nil && spec.Kind == m.spec.Kind {
		m.spec = spec // only skills.yaml has the path
	}
	return m
}

func pinOf(entry lockfile.Entry) release.Pin {
	return release.Pin{Repository: entry.OCI, Version: entry.Version, Manifest: entry.Manifest, Bundle: entry.Signature, Signer: signerOf(entry)}
}
