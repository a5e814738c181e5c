package pkgmgr

import (
	"context"
	"os"
	"runtime"

	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// Listing is the contents of a scope.
type Listing struct {
	Scope  ScopeInfo `json:"scope"`
	Skills []Listed  `json:"skills"`
	// Unmanaged lists the skills there that skillpm did not install.
	Unmanaged []string `json:"unmanaged,omitempty"`
	// LeftOver lists those that it did for an earlier lock, which Install removes.
	LeftOver []string `json:"left_over,omitempty"`
}

// Listed is one skill in a Listing.
type Listed struct {
	Skill
	Description string `json:"description,omitempty"`
	// Installed says whether its folders exist. VerifyScope reads what is in them.
	Installed bool `json:"installed"`
}

// List returns what a scope's lock holds. It sends no request.
func (m *Manager) List(ctx context.Context, choice scope.Choice) (*Listing, error) {
	offline := *m
	offline.Offline = true
	w, err := offline.openWorkspace(ctx, choice, readOnly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.requireMerged(); err != nil {
		return nil, err
	}
	names := w.names()
	listing := &Listing{Scope: w.info(), Skills: make([]Listed, len(names))}
	rows := make([]*Listed, len(names))
	for i, name := range names {
		rows[i], listing.Skills[i].Name = &listing.Skills[i], name
	}
	err = each(ctx, m, "Reading", runtime.GOMAXPROCS(0), rows, func(ctx context.Context, row *Listed) error {
		*row = w.listed(ctx, row.Name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	unlocked, err := w.unmanagedSkills(w.layout.SkillFolders, func(name, _ string) bool {
		_, locked := w.lock.Skills[name]
		return locked
	})
	for _, item := range unlocked {
		if w.isRecorded(item) {
			listing.LeftOver = append(listing.LeftOver, w.scope.Display(item))
		} else {
			listing.Unmanaged = append(listing.Unmanaged, w.scope.Display(item))
		}
	}
	return listing, err
}

func (w *workspace) listed(ctx context.Context, name string) Listed {
	entry, locked := w.lock.Skills[name]
	// The lock came with a clone, so its word alone never makes a skill verified.
	var vetted *release.Vetted
	if _, trusted := w.releases.Trust.Name(entry.OCI, signerOf(entry)); trusted && entry.OCI != "" {
		if vetted, _ = w.releases.Restore(ctx, pinOf(entry)); vetted != nil && vetted.Summary != nil && vetted.Summary.Content != entry.Content {
			vetted = nil
		}
	}
	recorded := w.record.Skills[name]
	row := Listed{Skill: w.skillOf(name, entry, vetted), Description: recorded.Description, Installed: locked}
	items := recorded.ItemNames()
	if len(items) == 0 {
		if items = w.foldersOf(name, true); w.scope.Kind == scope.ClaudeAI {
			items = []string{name + ".zip"}
		}
	}
	for _, item := range items {
		path, err := w.scope.Path(item)
		if err == nil {
			_, err = os.Lstat(path)
		}
		row.Installed = row.Installed && err == nil
	}
	return row
}
