package pkgmgr

import (
	"context"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/skill"
)

// Map plans to write the table of a scope's skills and commands into its
// CLAUDE.md. With keep, skills.yaml asks for it to stay current.
func (m *Manager) Map(ctx context.Context, options Options, keep bool) (*Plan, error) {
	return m.planChange(ctx, options, func(p *planner) error {
		if !p.layout.Claude {
			return fault.Usage("the table is for Claude Code, which this scope does not install for")
		}
		if p.writeMap = true; keep {
			p.wants.SetMap(true)
		}
		return nil
	})
}

// unmanagedEntries returns the table's lines for the skills and commands that
// are there without skillpm having installed them.
func (p *planner) unmanagedEntries(next scope.Record) ([]skillmap.Entry, error) {
	var entries []skillmap.Entry
	for _, folder := range []string{"skills", scope.Commands} {
		names, err := p.unmanagedIn(p.scope.Claude(folder), next, p.record)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			file := name
			if folder == "skills" {
				file += "/" + skill.DocumentFile
			}
			document := p.readDocument(file)
			switch {
			case document == nil:
			case folder == "skills":
				entries = append(entries, mapEntries(path.Base(name), &skill.Package{Document: document})...)
			default:
				entries = append(entries, mapEntries("", &skill.Package{Commands: []skill.Part{{Path: name, Document: document}}})...)
			}
		}
	}
	return entries, nil
}

// readDocument returns nil for a file that an agent would not load.
func (w *workspace) readDocument(name string) *skill.Document {
	file, err := w.scope.Follow(name)
	if err != nil {
		return nil
	}
	document, _ := skill.ReadDocument(skill.Dir(filepath.Dir(file)), filepath.Base(file))
	return document
}
