package pkgmgr

import (
	"cmp"
	"context"
	"errors"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
)

// Outdated is a skill that its source has moved on from.
type Outdated struct {
	Name    string `json:"name"`
	Current string `json:"current"`
	// Wanted is what Update would choose, and Latest what it would if the range
	// in skills.yaml were lifted. Both are "gone" if the source has dropped it.
	Wanted string `json:"wanted"`
	Latest string `json:"latest"`
	// Yanked is set if the current version has been withdrawn.
	Yanked     bool   `json:"yanked,omitempty"`
	YankReason string `json:"yank_reason,omitempty"`
}

// Outdated asks each skill's source what it has now. It changes nothing.
func (m *Manager) Outdated(ctx context.Context, choice scope.Choice) ([]Outdated, error) {
	w, err := m.openWorkspace(ctx, choice, readOnly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	p := w.newPlanner(Options{DryRun: true})
	if err := cmp.Or(w.requireMerged(), p.markForUpdate(nil)); err != nil {
		return nil, err
	}
	if err := p.pin(ctx); err != nil {
		return nil, err
	}
	var rows []*Outdated
	for _, member := range p.sorted() {
		if member.locked != nil {
			rows = append(rows, &Outdated{Name: member.name, Current: revisionOf(*member.locked), Wanted: revisionOf(member.entry)})
		}
	}
	err = each(ctx, m, "Checking", networkWorkers, rows, func(ctx context.Context, row *Outdated) error {
		return about(row.Name, p.findLatest(ctx, p.members[row.Name], row))
	})
	behind := []Outdated{}
	for _, row := range rows {
		if row.Wanted != row.Current || row.Latest != row.Current || row.Yanked {
			behind = append(behind, *row)
		}
	}
	return behind, err
}

func (p *planner) findLatest(ctx context.Context, m *member, row *Outdated) error {
	switch recorded, ok := p.record.Skills[m.name]; {
	case m.gone != nil:
		row.Wanted, row.Latest = "gone", "gone"
		return nil
	case m.entry.Local && ok && recorded.Content != m.installed.Content:
		row.Current, row.Wanted = "copy", "folder"
	case m.loaded && row.Wanted == row.Current && m.entry.Content != m.locked.Content:
		row.Current, row.Wanted = shortID(*m.locked), shortID(m.entry) // it changed under one version
	}
	row.Latest = row.Wanted
	if m.locked.OCI == m.spec.Location {
		switch current, err := p.vetRelease(ctx, m.locked.OCI, m.locked.Manifest, m.locked); {
		case errors.Is(err, registry.ErrNotFound): // It was deleted, and a newer one is wanted.
		case err != nil:
			return err
		case current.Yank != nil:
			row.Yanked, row.YankReason = true, current.Yank.Yank.Reason
		}
	}
	switch {
	case m.spec.Kind == source.Git && m.spec.Range != "":
		newest, err := p.fetcher.NewestVersion(ctx, m.lifted())
		if err == nil {
			row.Latest = newest.String()
		}
		return err
	case m.isRelease():
		return p.findLatestRelease(ctx, m, row)
	}
	return nil
}

func (p *planner) findLatestRelease(ctx context.Context, m *member, row *Outdated) error {
	versions, err := p.releases.Versions(ctx, m.spec.Location)
	for _, version := range versions {
		if version.Prerelease() != "" {
			continue
		}
		if !version.GreaterThan(parseVersion(m.entry.Version)) {
			break
		}
		vetted, err := p.vetRelease(ctx, m.spec.Location, version.String(), m.locked)
		if err != nil {
			return err
		}
		if vetted.Yank == nil {
			row.Latest = version.String()
			break
		}
	}
	return err
}
