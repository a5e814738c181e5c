package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// parseOutsideScope reads a source for a command that changes no scope. It also
// returns the project whose policy applies, if the user is in one.
func (m *Manager) parseOutsideScope(typed string) (spec source.Spec, project string, err error) {
	place, project := m.surroundings()
	in := source.Context{Dir: m.Dir, Typed: true}
	// Only a bare name needs skills.yaml, which may be halfway through a merge.
	if !strings.Contains(filepath.ToSlash(typed), "/") {
		if in.Registry, err = m.defaultRegistry(place); err != nil {
			return spec, "", err
		}
	}
	if spec, err = source.Parse(typed, in); err != nil {
		if installed, _ := m.LockedNames(scope.Choice{}); slices.Contains(installed, typed) {
			err = fault.New("%s is the name of an installed skill, not a source", typed).Hint("give its folder, or the source that `skillpm list` shows")
		}
	}
	return spec, project, err
}

// surroundings returns the project that the user is in, and its root. Where
// there can be none, as in the home folder, they are nil and "".
func (m *Manager) surroundings() (*scope.Scope, string) {
	place, err := scope.Locate(scope.Choice{}, m.Dir, m.Config.Dir)
	if err != nil {
		return nil, ""
	}
	return place, place.Project
}

// defaultRegistry returns where bare names are: in the project's registry, else
// in the user's, else "".
func (m *Manager) defaultRegistry(place *scope.Scope) (string, error) {
	if place == nil {
		return m.Config.Registry, nil
	}
	path, err := place.Follow(lockfile.WantsName)
	if err != nil {
		return "", err
	}
	data, err := yamlfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	wants, err := lockfile.ParseWants(path, data)
	if err != nil {
		return "", err
	}
	return cmp.Or(wants.Registry, m.Config.Registry), nil
}

// fetchOne returns the files of the one skill that spec means, with whatever
// signatures it has.
func (s *sources) fetchOne(ctx context.Context, spec source.Spec, selection Selection) (*release.Vetted, *source.Fetched, error) {
	if spec.Kind == source.OCI {
		vetted, err := s.vetTyped(ctx, spec)
		if err != nil {
			return nil, nil, err
		}
		fetched, err := s.fetchRelease(ctx, vetted)
		return vetted, fetched, err
	}
	var signed *release.Vetted
	if spec.Kind == source.Archive { // A damaged archive is better told by its signature.
		var err error
		if signed, err = s.releases.VetFile(ctx, spec.Location); err != nil {
			return nil, nil, err
		}
	}
	chosen, _, err := s.choose(ctx, spec, selection)
	if err != nil {
		return nil, nil, err
	}
	if len(chosen) != 1 {
		return nil, nil, fault.Usage("%d skills were chosen, and this is about one", len(chosen)).Hint("name it with --skill NAME")
	}
	fetched, err := chosen[0].from.Fetch(ctx, chosen[0].Path)
	return cmp.Or(signed, release.Unsigned(chosen[0].spec.Subject())), fetched, err
}

// vetTyped returns the release that a user means by spec: the newest in its
// range that is not yanked or, if all are, the newest.
func (s *sources) vetTyped(ctx context.Context, spec source.Spec) (*release.Vetted, error) {
	if reference := cmp.Or(spec.Digest, spec.Ref); reference != "" {
		return s.vetRelease(ctx, spec.Location, reference, nil)
	}
	versions, err := s.releases.Versions(ctx, spec.Location)
	if err != nil {
		return nil, err
	}
	var newest *release.Vetted
	var all []string
	for _, version := range versions {
		if all = append(all, version.String()); !inRange(spec.Range, version.String()) {
			continue
		}
		vetted, err := s.vetRelease(ctx, spec.Location, version.String(), nil)
		if err != nil || vetted.Yank == nil {
			return vetted, err
		}
		newest = cmp.Or(newest, vetted)
	}
	switch {
	case newest != nil:
		return newest, nil
	case len(all) == 0:
		return nil, fault.New("%s has no versions", spec.Location).Hint("if it has another tag, name it, as in %s:latest", spec.Location)
	}
	return nil, fault.New("%s has no version that matches %s", spec.Location, cmp.Or(spec.Range, "*")).Hint("choose from %s", someOf(all))
}
