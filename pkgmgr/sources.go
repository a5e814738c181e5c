package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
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

// chooser applies a Selection to what one source lists.
type chooser struct {
	ctx     context.Context
	spec    source.Spec
	from    source.Source
	listed  []source.Listing
	skipped []Skipped
}

func (c *chooser) choose(selection Selection) ([]source.Listing, error) {
	if len(selection.Skills) > 0 {
		return c.named(selection.Skills)
	}
	// To point at a skill's own folder is to name it, whatever is nested in it.
	if own := c.at(c.spec.Path); own != nil && !selection.All && (c.spec.Path != "" || c.spec.Kind == source.Folder) {
		return own, nil
	}
	offered := c.distinct(preferOffered(c.listed))
	switch {
	case offered[0].PassedOver != "":
		return nil, fault.New("%s offers no skill: %s is %s", c.spec, offered[0].Path, offered[0].PassedOver).
			Hint("take it anyway with --skill %s", offered[0].Name)
	case len(offered) == 1:
		return offered, nil
	case selection.All:
		return c.onePerName(offered), nil
	case selection.Pick == nil:
		return nil, fault.Usage("%s holds %d skills: %s", c.spec, len(offered), someOf(namesOf(offered))).
			Hint("choose with --skill NAME, or take them all with --all")
	}
	indexes, err := selection.Pick(c.spec.String(), offered)
	var picked []source.Listing
	for _, i := range indexes {
		picked = append(picked, offered[i])
	}
	return picked, err
}

func (c *chooser) at(dir string) []source.Listing {
	return c.matching(func(l source.Listing) bool { return l.Path == dir })
}

func (c *chooser) matching(match func(source.Listing) bool) (matches []source.Listing) {
	for _, listing := range c.listed {
		if match(listing) {
			matches = append(matches, listing)
		}
	}
	return matches
}

func (c *chooser) named(names []string) ([]source.Listing, error) {
	var chosen []source.Listing
	for _, name := range names {
		matches := c.distinct(preferOffered(c.called(norm.NFC.String(name))))
		switch {
		case len(matches) == 0:
			return nil, unknownName(fault.New("%s has no skill called %s", c.spec, name), name, namesOf(c.listed))
		case len(matches) > 1:
			return nil, fault.Usage("%s has different skills called %s, in %s and %s", c.spec, name, matches[0].Path, matches[1].Path).
				Hint("give the path of the one you mean, as in --skill %s", matches[0].Path)
		case !slices.ContainsFunc(chosen, func(l source.Listing) bool { return l.Path == matches[0].Path }):
			chosen = append(chosen, matches[0])
		}
	}
	return chosen, nil
}

// called returns the skills with a name; failing that, a path; failing that, a
// folder of that name.
func (c *chooser) called(name string) []source.Listing {
	for _, match := range []func(source.Listing) bool{
		func(l source.Listing) bool { return skill.Fold(l.Name) == skill.Fold(name) },
		func(l source.Listing) bool {
			return path.Clean(l.Path) == path.Clean(name) || l.Path == path.Join(c.spec.Path, name)
		},
		func(l source.Listing) bool { return skill.Fold(path.Base(l.Path)) == skill.Fold(name) },
	} {
		if matches := c.matching(match); matches != nil {
			return matches
		}
	}
	return nil
}

// preferOffered drops the skills that are passed over, unless that is all of
// them, and puts first those that are least tucked away.
func preferOffered(listed []source.Listing) []source.Listing {
	offered := slices.DeleteFunc(slices.Clone(listed), func(l source.Listing) bool { return l.PassedOver != "" })
	if len(offered) == 0 {
		return listed
	}
	slices.SortStableFunc(offered, func(a, b source.Listing) int {
		return cmp.Or(
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(strings.Count("/"+a.Path, "/."), strings.Count("/"+b.Path, "/.")),
			cmp.Compare(strings.Count(a.Path, "/"), strings.Count(b.Path, "/")),
		)
	})
	return offered
}

// distinct drops each skill that is a copy of an earlier one. Only those that
// share a name are read.
func (c *chooser) distinct(listed []source.Listing) []source.Listing {
	counts := map[string]int{}
	for _, listing := range listed {
		counts[listing.Name]++
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(listed), func(listing source.Listing) bool {
		if counts[listing.Name] == 1 {
			return false
		}
		files, err := inspectIn(c.ctx, c.from, listing.Path)
		if err != nil {
			return false // installing it reports why
		}
		repeated := seen[listing.Name+files.Content]
		seen[listing.Name+files.Content] = true
		return repeated
	})
}

// inspectIn reads one skill of a source. The result's Tree is closed.
func inspectIn(ctx context.Context, from source.Source, dir string) (*skill.Package, error) {
	fetched, err := from.Fetch(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	return skill.Inspect(fetched.Tree)
}

func (c *chooser) onePerName(listed []source.Listing) []source.Listing {
	first := map[string]string{}
	return slices.DeleteFunc(listed, func(listing source.Listing) bool {
		taken, clash := first[skill.Fold(listing.Name)]
		if !clash {
			first[skill.Fold(listing.Name)] = listing.Path
			return false
		}
		c.skipped = append(c.skipped, Skipped{
			Name: listing.Name, Path: listing.Path,
			Reason: "a different skill, in " + taken + ", has the same name",
			Hint:   "install it with --skill " + listing.Path + " --as NAME",
		})
		return true
	})
}

func namesOf(listed []source.Listing) []string {
	names := make([]string, len(listed))
	for i, listing := range listed {
		names[i] = listing.Name
	}
	return slices.Compact(names)
}

// unknownName adds to an error about a name the one that was probably meant,
// or else those that there are.
func unknownName(err *fault.Error, name string, known []string) error {
	if closest, ok := suggest.Closest(name, known); ok {
		return err.Hint("did you mean %s?", closest)
	}
	if len(known) == 0 {
		return err
	}
	return err.Hint("there are: %s", someOf(known))
}

// someOf lists the first few of many names.
func someOf(names []string) string {
	const shown = 12
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
