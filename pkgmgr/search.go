package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/skill"
)

// maxDescribed is how many repositories of a plain registry one search reads.
// Each costs two requests.
const maxDescribed = 100

// SearchOptions say where to search.
type SearchOptions struct {
	// Registry is HOST or HOST/NAMESPACE. By default it is the one that the
	// project's skills.yaml, or else the user's configuration, names.
	Registry string
	Limit    int
}

// Matches is the result of a search.
type Matches struct {
	Registry string `json:"registry"`
	// Searched is how much of each skill was looked at.
	Searched SearchDepth `json:"searched"`
	Total    int         `json:"total"` // how many match, which may be more than Skills
	Skills   []Match     `json:"skills"`
}

// SearchDepth says how much of each skill a search looked at.
type SearchDepth string

// Only a skillpm-registry searches the text of skills.
const (
	SearchedText         SearchDepth = "text"
	SearchedDescriptions SearchDepth = "descriptions"
	SearchedNames        SearchDepth = "names"
)

// Match is what a registry says of a skill. None of it is verified.
type Match struct {
	Name        string `json:"name"`
	Source      string `json:"source"` // to give to install
	Version     string `json:"version"`
	Description string `json:"description"`
	Yanked      bool   `json:"yanked,omitempty"`
}

// Search finds the skills that have every word of a query, best first. On a
// registry with no search of its own, it looks through the list of repositories.
func (m *Manager) Search(ctx context.Context, query string, options SearchOptions) (*Matches, error) {
	if strings.TrimSpace(query) == "" {
		return nil, fault.Usage("there is nothing to search for").Hint("give one or more words")
	}
	place, project := m.surroundings()
	address, err := m.searchAddress(options.Registry, place)
	if err != nil {
		return nil, err
	}
	reader, err := m.releases(project)
	if err != nil {
		return nil, err
	}
	if err := reader.Policy.CheckPrefix(address); err != nil {
		return nil, err
	}
	limit := min(cmp.Or(options.Limit, registry.MaxSearchResults), registry.MaxSearchResults)
	host, namespace, _ := strings.Cut(address, "/")
	results, err := reader.Registry.Search(ctx, host, namespace, query, limit)
	if errors.Is(err, registry.ErrNoSearch) {
		return m.searchCatalog(ctx, reader, address, strings.Fields(skill.Fold(query)), limit)
	}
	if err != nil {
		return nil, err
	}
	matches := &Matches{Registry: address, Searched: SearchedText, Total: results.Total, Skills: []Match{}}
	for _, found := range results.Skills {
		// People paste the source into a shell, so it must be nothing but a name.
		if source := host + "/" + found.Repository; registry.CheckRepository(source) == nil {
			_, name := registry.Split(source)
			matches.Skills = append(matches.Skills, Match{name, source, found.Version, found.Description, found.Yanked})
		}
	}
	return matches, nil
}

// searchAddress returns the HOST or HOST/NAMESPACE to search.
func (m *Manager) searchAddress(given string, place *scope.Scope) (address string, err error) {
	if given == "" {
		if given, err = m.defaultRegistry(place); err != nil {
			return "", err
		}
	}
	if address = strings.ToLower(strings.TrimRight(withoutScheme(given), "/")); address == "" {
		return "", fault.Usage("there is no registry to search").
			Hint("name one with --registry HOST, or set `registry:` in %s or in your config.yaml", lockfile.WantsName)
	}
	return address, nil
}

func (m *Manager) searchCatalog(ctx context.Context, reader *release.Reader, address string, words []string, limit int) (*Matches, error) {
	host := hostOf(address)
	repositories, err := reader.Registry.Catalog(ctx, host)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return nil, fault.New("%s cannot be searched: it has no search and no list of repositories", host).
			Hint("find the skill's name on its web site, and see it with `skillpm info %s/NAME`", address)
	case errors.Is(err, registry.ErrDenied):
		return nil, fault.New("%w", err).Hint("run `skillpm login %s`; many public registries list their repositories for nobody, and cannot be searched", host)
	case err != nil:
		return nil, err
	}
	hasWords := func(text string) bool {
		text = skill.Fold(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var named, others []*Match
	for _, source := range repositories {
		path, within := strings.CutPrefix(source, address+"/")
		if !within || registry.CheckRepository(source) != nil || reader.Policy.CheckSource(source) != nil {
			continue
		}
		if _, name := registry.Split(source); hasWords(path) {
			named = append(named, &Match{Name: name, Source: source})
		} else {
			others = append(others, &Match{Name: name, Source: source})
		}
	}

	matches := &Matches{Registry: address, Searched: SearchedDescriptions, Skills: []Match{}}
	candidates := slices.Concat(named, others)
	if len(candidates) > maxDescribed {
		candidates = named[:min(len(named), maxDescribed)]
		matches.Searched, matches.Total = SearchedNames, len(named)-len(candidates)
	}
	err = each(ctx, m, "Searching", networkWorkers/4, candidates, func(ctx context.Context, match *Match) error {
		return describeMatch(ctx, reader, match)
	})
	if err != nil {
		return nil, err
	}
	for _, match := range candidates {
		if match.Version != "" && hasWords(strings.TrimPrefix(match.Source, address)+" "+match.Description) {
			if matches.Total++; len(matches.Skills) < limit {
				matches.Skills = append(matches.Skills, *match)
			}
		}
	}
	return matches, nil
}

// describeMatch leaves the version empty if the repository holds no release. A
// plain registry has container images too, and names that the user cannot read.
func describeMatch(ctx context.Context, reader *release.Reader, match *Match) error {
	versions, err := reader.Versions(ctx, match.Source)
	var newest *release.Release
	if err == nil && len(versions) > 0 {
		stable := max(0, slices.IndexFunc(versions, func(v *semver.Version) bool { return v.Prerelease() == "" }))
		newest, err = reader.Describe(ctx, match.Source, versions[stable].Original())
	}
	switch {
	case errors.Is(err, registry.ErrNotSkill), errors.Is(err, registry.ErrNotFound), errors.Is(err, registry.ErrDenied), fault.KindOf(err) == fault.Refused:
		return nil
	case err != nil || newest == nil:
		return err
	case newest.Summary != nil:
		match.Version, match.Description = newest.Version, newest.Summary.Description
	}
	return nil
}
