package pkgmgr

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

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
		case len(matches) == 0 && c.spec.Kind == source.Git && parseVersion(strings.TrimPrefix(name, "v")) != nil:
			return nil, fault.New("%s has no skill called %s", c.spec, name).Hint("for the tag, write #%s", name)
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
			cmp.Compare(len(a.Path), len(b.Path)), // skills/ before skills-zh/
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
