package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// Skill describes one skill of a scope.
type Skill struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Revision is the version, or failing that a short commit or digest.
	Revision string `json:"revision,omitempty"`
	Source   string `json:"source,omitempty"`
	Content  string `json:"content,omitempty"`
	// Signer is who the lock says signed it.
	Signer signing.Signer `json:"signer,omitzero"`
	// VerifiedAs is the name of a trusted signer whose signature was checked.
	VerifiedAs   string   `json:"verified_as,omitempty"`
	Evals        string   `json:"evals,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
	Dependencies []string `json:"dependencies,omitempty"`
	// Direct is false for a skill that is there only as a dependency.
	Direct bool `json:"direct"`
}

// skillOf describes a lock entry. vetted is nil if its signature is unchecked.
func (w *workspace) skillOf(name string, entry lockfile.Entry, vetted *release.Vetted) Skill {
	want, direct := w.wants.Skills[name]
	described := Skill{
		Name: name, Version: entry.Version, Revision: revisionOf(entry), Source: want.Source, Content: entry.Content,
		Signer: signerOf(entry), Capabilities: entry.Capabilities, Dependencies: entry.Dependencies, Direct: direct,
	}
	if spec := source.Pinned(entry); !spec.IsLocal() {
		described.Source = spec.String()
	}
	if vetted != nil && vetted.Signature != nil {
		described.VerifiedAs = vetted.TrustedAs
		if statement := vetted.Signature.Release; statement != nil {
			described.Evals = statement.Evals.String()
		}
	}
	return described
}

func revisionOf(entry lockfile.Entry) string { return cmp.Or(entry.Version, shortID(entry)) }

func shortID(entry lockfile.Entry) string {
	id := strings.TrimPrefix(cmp.Or(entry.Commit, entry.Manifest, entry.Digest), "sha256:")
	if id == "" && entry.Content != "" { // an older index gives no digest
		id = skill.Sum([]byte(entry.Content))
	}
	return id[:min(len(id), 7)]
}

// Listing is the contents of a scope.
type Listing struct {
	Scope  ScopeInfo `json:"scope"`
	Skills []Listed  `json:"skills"`
	// Unmanaged lists the skills there that the lock does not have.
	Unmanaged []string `json:"unmanaged,omitempty"`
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
	listing.Unmanaged, err = w.unmanagedSkills(w.layout.SkillFolders, func(name, _ string) bool {
		_, locked := w.lock.Skills[name]
		return locked
	})
	for i, item := range listing.Unmanaged {
		listing.Unmanaged[i] = w.scope.Display(item)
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

// unmanagedSkills returns the skills in folders that the lock does not account
// for, those left from an earlier lock included: agents load them all the same.
func (w *workspace) unmanagedSkills(folders []string, isLocked func(name, item string) bool) ([]string, error) {
	var found []string
	for _, folder := range folders {
		items, err := w.unmanagedIn(folder, nil)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if !isLocked(path.Base(item), item) && w.holdsSkill(item) {
				found = append(found, item)
			}
		}
	}
	return found, nil
}

func (w *workspace) holdsSkill(name string) bool {
	file, err := w.scope.Follow(name + "/" + skill.DocumentFile)
	if err == nil {
		_, err = os.Stat(file)
	}
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// itemsOf returns the fingerprint of everything that the records name.
func itemsOf(records ...scope.Record) map[string]string {
	items := map[string]string{}
	for _, record := range records {
		for _, installed := range record.Skills {
			maps.Copy(items, installed.Items)
		}
	}
	return items
}

// unmanagedIn returns the names in a folder that are not among the managed.
func (w *workspace) unmanagedIn(folder string, managed map[string]string) ([]string, error) {
	path, err := w.scope.Folder(folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, folder+"/"+entry.Name())
	}
	return slices.DeleteFunc(names, func(name string) bool { return managed[name] != "" }), nil
}
