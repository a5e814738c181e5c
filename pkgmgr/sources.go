package pkgmgr

import (
	"context"
	"fmt"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// sources is one operation's access to every kind of source, under the policy.
type sources struct {
	*Manager
	releases *release.Reader
	fetcher  *source.Fetcher
}

// openSources takes the arguments of [Manager.LoadChecks]. Close the result.
func (m *Manager) openSources(projectDir string, trusted ...policy.NamedSigner) (*sources, error) {
	releases, err := m.releases(projectDir, trusted...)
	if err != nil {
		return nil, err
	}
	fetcher := &source.Fetcher{Cache: m.Cache, HTTP: web.NewClient(m.Config.PlainHTTP), Offline: m.Offline}
	return &sources{m, releases, fetcher}, nil
}

func (s *sources) Close() error { return s.fetcher.Close() }

// hasPolicy reports whether any policy file applies.
func (s *sources) hasPolicy() bool { return len(s.releases.Policy.Files()) > 0 }

// open contacts a source that is not a registry, if the policy could allow a
// skill from it. It returns spec with a browser's URL taken apart.
func (s *sources) open(ctx context.Context, spec source.Spec) (source.Spec, source.Source, error) {
	if err := s.releases.Policy.CheckPrefix(spec.Subject()); err != nil {
		return spec, nil, err
	}
	if !spec.IsLocal() {
		s.report(Event{Activity: "Fetching", Subject: spec.Location})
	}
	spec, err := s.fetcher.Settle(ctx, spec)
	if err != nil {
		return spec, nil, err
	}
	opened, err := s.fetcher.Open(ctx, spec)
	return spec, opened, err
}

// Selection says which of a source's skills are meant, if it has several.
type Selection struct {
	Skills []string // by name, or by path in the source
	All    bool
	// Pick, if set, asks the user, and returns indexes into listed.
	Pick func(from string, listed []source.Listing) ([]int, error)
}

// A candidate is one skill of a source that is open.
type candidate struct {
	source.Listing
	spec source.Spec // of this skill alone
	from source.Source
}

// Skipped is a skill that was left out of a command on many, and why.
type Skipped struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Hint   string `json:"hint,omitempty"`
}

// choose opens a source that is not a registry, and returns the skills meant.
func (s *sources) choose(ctx context.Context, spec source.Spec, selection Selection) ([]candidate, []Skipped, error) {
	spec, from, err := s.open(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if spec.Skill != "" {
		selection = Selection{Skills: append([]string{spec.Skill}, selection.Skills...)}
	}
	if selection.All {
		if err := from.Prepare(ctx, spec.Path); err != nil {
			return nil, nil, err
		}
	}
	listed, err := from.Skills(ctx, spec.Path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", spec.Location, err)
	}
	if len(listed) == 0 {
		return nil, nil, fault.New("%s holds no skill", spec).Hint("a skill is a folder with a %s in it", skill.DocumentFile)
	}
	c := chooser{ctx: ctx, spec: spec, from: from, listed: listed}
	chosen, err := c.choose(selection)
	if err != nil {
		return nil, nil, err
	}
	candidates, paths := make([]candidate, len(chosen)), make([]string, len(chosen))
	for i, listing := range chosen {
		candidates[i], paths[i] = candidate{listing, spec, from}, listing.Path
		candidates[i].spec.Path, candidates[i].spec.Skill = listing.Path, ""
	}
	return candidates, c.skipped, from.Prepare(ctx, spec.Path, paths...)
}
