package pkgmgr

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/skill"
)

// Map plans to write the map of a scope's skills and commands into its
// CLAUDE.md. With keep, skills.yaml asks for it to stay current.
func (m *Manager) Map(ctx context.Context, options Options, keep bool) (*Plan, error) {
	return m.planChange(ctx, options, func(p *planner) error {
		if !p.layout.Claude {
			return fault.Usage("the map is for Claude Code, which this scope does not install for")
		}
		if p.writeMap = true; keep {
			p.wants.SetMap(true)
		}
		return nil
	})
}

// unmanagedEntries returns the map's lines for the skills and commands that
// are there without skillpm having installed them.
func (p *planner) unmanagedEntries(next scope.Record) ([]skillmap.Entry, error) {
	managed := map[string]string{}
	for _, record := range []scope.Record{next, p.record} {
		for _, installed := range record.Skills {
			maps.Copy(managed, installed.Items)
		}
	}
	folders, err := p.namesIn(p.scope.Claude("skills"))
	if err != nil {
		return nil, err
	}
	var entries []skillmap.Entry
	for _, name := range slices.DeleteFunc(folders, func(name string) bool { return managed[name] != "" }) {
		entries = append(entries, mapEntries(path.Base(name), &skill.Package{Document: p.readDocument(name + "/" + skill.DocumentFile)})...)
	}
	commands := p.scope.Claude(scope.Commands)
	folder, err := p.scope.Folder(commands)
	if err != nil {
		return nil, err
	}
	files, err := doublestar.Glob(os.DirFS(folder), "**/*.md", doublestar.WithNoFollow())
	for _, file := range files {
		// Claude Code calls commands/git/push.md /git:push.
		if document := p.readDocument(commands + "/" + file); document != nil && managed[commands+"/"+file] == "" {
			part := skill.Part{Path: strings.ReplaceAll(file, "/", ":"), Document: document}
			entries = append(entries, mapEntries("", &skill.Package{Commands: []skill.Part{part}})...)
		}
	}
	return entries, err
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
