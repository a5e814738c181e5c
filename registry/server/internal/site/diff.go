package site

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/markdown"
	"github.com/skillpm/skillpm/skill"
)

// maxDiffBytes is how much text one diff reads. Further files are only named.
const maxDiffBytes = 4 << 20

type diffPage struct {
	subject
	From subject
	// Gained and Lost are capabilities.
	Gained, Lost   []skill.Capability
	Changes        []fileChange
	Added, Removed int
}

type fileChange struct {
	Path    string
	Status  string
	Lines   []diffLine
	Omitted string
}

type diffLine struct {
	Kind     string // "same", "added", "removed" or "gap"
	Old, New int    // line numbers; 0 for the side that lacks the line
	Text     string
}

// diff compares a version with the parameter "from", or else with the one before it.
func (s *Site) diff(v *visit, about subject) error {
	number := v.query.Get("from")
	if number == "" {
		before := about.Listing.Before(about.Version)
		if before == nil {
			return notFound("There is no earlier version to compare with.")
		}
		number = before.Number
	}
	from, err := s.subject(v, about.Listing, number)
	if err != nil {
		return err
	}
	page := diffPage{
		subject: about,
		From:    from,
		Gained:  without(about.Version.Capabilities, from.Version.Capabilities),
		Lost:    without(from.Version.Capabilities, about.Version.Capabilities),
	}
	var trees [2]*skill.Tree
	pairs := map[string][2]catalog.File{}
	for side, version := range []subject{from, about} {
		files, err := s.Gate.OpenFiles(v.r.Context(), about.Listing.Repository, version.Archive)
		if err != nil {
			return err
		}
		defer files.Close()
		trees[side] = files.Tree
		for _, file := range version.Files {
			pair := pairs[file.Path]
			pair[side] = file
			pairs[file.Path] = pair
		}
	}

	bytesLeft, linesLeft := int64(maxDiffBytes), maxShownLines
	for _, path := range slices.Sorted(maps.Keys(pairs)) {
		pair := pairs[path]
		if pair[0] == pair[1] {
			continue
		}
		change := fileChange{Path: path, Status: statusOf(pair[0], pair[1])}
		if cost := min(pair[0].Size, maxShownBytes) + min(pair[1].Size, maxShownBytes); cost <= bytesLeft {
			bytesLeft -= cost
			if change.Lines, change.Omitted, err = compare(trees, pair); err != nil {
				return err
			}
		} else {
			change.Omitted = "There are too many changes to show this one."
		}
		if len(change.Lines) > linesLeft {
			change.Lines, change.Omitted = nil, "This change is too long to show."
		}
		linesLeft -= len(change.Lines)
		page.add(change)
	}
	return s.render(v, http.StatusOK, "diff", about.Listing.Name()+" "+number+" → "+about.Version.Number, page)
}

func (p *diffPage) add(change fileChange) {
	p.Changes = append(p.Changes, change)
	for _, line := range change.Lines {
		switch line.Kind {
		case "added":
			p.Added++
		case "removed":
			p.Removed++
		}
	}
}

func without(all, some []skill.Capability) []skill.Capability {
	return slices.DeleteFunc(slices.Clone(all), func(c skill.Capability) bool { return slices.Contains(some, c) })
}

func statusOf(before, after catalog.File) string {
	switch {
	case before.Path == "":
		return "added"
	case after.Path == "":
		return "removed"
	case after.Executable && !before.Executable:
		return "now executable"
	case before.Executable && !after.Executable:
		return "no longer executable"
	}
	return "changed"
}

func compare(trees [2]*skill.Tree, pair [2]catalog.File) (lines []diffLine, omitted string, err error) {
	var texts [2]string
	for side := range texts {
		if texts[side], omitted, err = readText(trees[side], pair[side]); omitted != "" || err != nil {
			return nil, omitted, err
		}
		texts[side] = markdown.Reveal(texts[side])
	}
	if texts[0] == texts[1] && pair[0].Sum != pair[1].Sum && texts[0] != "" {
		return nil, "Only line endings or invisible characters differ.", nil
	}
	unified, err := udiff.ToUnifiedDiff("", "", texts[0], udiff.Lines(texts[0], texts[1]), udiff.DefaultContextLines)
	shift := 0 // how many more lines the new text has had so far
	for i, hunk := range unified.Hunks {
		if i > 0 {
			lines = append(lines, diffLine{Kind: "gap"})
		}
		before, after := hunk.FromLine, hunk.FromLine+shift
		for _, line := range hunk.Lines {
			shown := diffLine{Kind: "same", Old: before, New: after, Text: strings.TrimSuffix(line.Content, "\n")}
			switch line.Kind {
			case udiff.Insert:
				shown.Kind, shown.Old = "added", 0
				after++
			case udiff.Delete:
				shown.Kind, shown.New = "removed", 0
				before++
			default:
				before, after = before+1, after+1
			}
			lines = append(lines, shown)
		}
		shift = after - before
	}
	return lines, "", err
}
