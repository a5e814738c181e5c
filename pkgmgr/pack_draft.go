package pkgmgr

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill/check"
)

// A draft is a skill in its author's folder.
type draft struct {
	source.Listing
	from  source.Source // the folder that was named; links may point anywhere in it
	dir   string        // the skill's own folder
	shown string        // that folder, as the user would type it
}

// findDrafts returns the author's own skills at a path: a skill's folder, its
// SKILL.md, or a folder with skills at any depth. Test fixtures and installed
// skills are not the author's to publish.
func (m *Manager) findDrafts(ctx context.Context, typed string) ([]draft, error) {
	root, err := m.skillDir(typed)
	if err != nil {
		return nil, err
	}
	if root != m.absolute(typed) {
		typed = filepath.Dir(typed)
	}
	// A Fetcher holds nothing open for a folder.
	from, err := new(source.Fetcher).Open(ctx, source.Spec{Kind: source.Folder, Location: root})
	if err != nil {
		return nil, err
	}
	listings, err := from.Skills(ctx, "")
	if err != nil {
		return nil, err
	}
	isSkill := map[string]bool{}
	for _, listing := range listings {
		isSkill[path.Clean(listing.Path)] = true
	}
	// A skill inside another is part of it, and is packed with it.
	nested := func(dir string) bool {
		for dir != "." {
			if dir = path.Dir(dir); isSkill[dir] {
				return true
			}
		}
		return false
	}
	var drafts []draft
	for _, listing := range listings {
		if listing.PassedOver == "" && !nested(path.Clean(listing.Path)) {
			drafts = append(drafts, draft{listing, from, filepath.Join(root, listing.Path), filepath.Join(typed, listing.Path)})
		}
	}
	if len(drafts) == 0 {
		return nil, fault.New("there is no skill of your own in %s", typed).Hint("`skillpm init NAME` starts one")
	}
	return drafts, nil
}

// findDraft is findDrafts for the commands that work on one skill.
func (m *Manager) findDraft(ctx context.Context, typed string) (draft, error) {
	drafts, err := m.findDrafts(ctx, typed)
	if err != nil {
		return draft{}, err
	}
	if len(drafts) > 1 {
		return draft{}, fault.New("%s holds %d skills, and this command takes one", typed, len(drafts)).Hint("name one, such as %s", drafts[0].shown)
	}
	return drafts[0], nil
}

// pack holds the draft to the rules for publishing and makes its snapshot.
// output is the absolute path that the archive will have, if it is to be kept.
func (d draft) pack(ctx context.Context, bench *workbench, version, output string) (*snapshot, error) {
	packed, err := d.checkAndPack(ctx, bench, version, output)
	if err != nil && d.shown != "." {
		err = fmt.Errorf("%s: %w", d.shown, err)
	}
	return packed, err
}

func (d draft) checkAndPack(ctx context.Context, bench *workbench, version, output string) (*snapshot, error) {
	fetched, err := d.from.Fetch(ctx, d.Path)
	if err != nil {
		return nil, err
	}
	tree := fetched.Tree
	output, _ = filepath.Rel(d.dir, output) // "" if there is none, or it is on another drive
	withoutOutput(tree, d.Name, filepath.ToSlash(output))

	findings, err := check.Run(tree)
	if err = cmp.Or(err, check.Err(findings)); err != nil {
		return nil, err
	}
	packed, err := bench.pack(tree, version)
	if err != nil {
		return nil, err
	}
	packed.dir, packed.Warnings = d.dir, nil // The checks say all that Inspect does, and more.
	for _, finding := range findings {
		if finding.Severity != check.Note {
			packed.Warnings = append(packed.Warnings, finding.String())
		}
	}
	return packed, nil
}
