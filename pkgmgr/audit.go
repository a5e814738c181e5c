package pkgmgr

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/audit"
)

// An auditee is one skill to audit.
type auditee struct {
	name  string // for the case that it cannot be read
	dir   string // on disk if it is there, and else within its source
	fetch func(context.Context) (*source.Fetched, error)

	report *audit.Report
}

// Audit audits the named skills of a source, or all of them, without
// installing any. It does not judge signatures or capabilities by the policy,
// since a skill is audited in order to decide on those.
func (m *Manager) Audit(ctx context.Context, typed string, names []string) ([]*audit.Report, error) {
	spec, project, err := m.parseOutsideScope(typed)
	if err != nil {
		return nil, err
	}
	s, err := m.openSources(project)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var auditees []*auditee
	if spec.Kind == source.OCI {
		auditees, err = s.releaseToAudit(ctx, spec)
	} else {
		auditees, err = s.skillsToAudit(ctx, spec, names)
	}
	if err != nil {
		return nil, err
	}
	return m.audit(ctx, auditees)
}

func (s *sources) releaseToAudit(ctx context.Context, spec source.Spec) ([]*auditee, error) {
	// Fetched here, so that a network's failure is not blamed on the skill.
	_, fetched, err := s.fetchOne(ctx, spec, Selection{})
	if err != nil {
		return nil, err
	}
	return []*auditee{{name: path.Base(spec.Location), fetch: func(context.Context) (*source.Fetched, error) { return fetched, nil }}}, nil
}

func (s *sources) skillsToAudit(ctx context.Context, spec source.Spec, names []string) ([]*auditee, error) {
	if spec.IsLocal() {
		// To read a folder is to contact nobody, so no policy on sources applies.
		s.releases.Policy = new(policy.Policy)
	}
	chosen, namesakes, err := s.choose(ctx, spec, Selection{Skills: names, All: len(names) == 0})
	if err != nil {
		return nil, err
	}
	// Skills that share a name could not be installed together, but each can be audited.
	for _, skipped := range namesakes {
		chosen = append(chosen, candidate{Listing: source.Listing{Name: skipped.Name, Path: skipped.Path}, from: chosen[0].from})
	}
	auditees := make([]*auditee, len(chosen))
	for i, c := range chosen {
		auditees[i] = &auditee{name: c.Name, dir: c.Path, fetch: func(ctx context.Context) (*source.Fetched, error) { return c.from.Fetch(ctx, c.Path) }}
		if spec.Kind == source.Folder {
			auditees[i].dir = filepath.Join(spec.Location, filepath.FromSlash(c.Path))
		}
	}
	return auditees, nil
}

// AuditScope audits a scope's skills as they are on disk, with the user's edits
// and with those that skillpm did not install.
func (m *Manager) AuditScope(ctx context.Context, choice scope.Choice) ([]*audit.Report, error) {
	w, err := m.openWorkspace(ctx, choice, readOnly)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	folders := append(slices.Clone(w.layout.SkillFolders), w.scope.Claude(scope.Packages))
	if w.scope.Kind == scope.ClaudeAI {
		folders = []string{"."}
	}
	var auditees []*auditee
	for _, folder := range folders {
		names, err := w.namesIn(folder)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if found := w.installedToAudit(name); found != nil {
				auditees = append(auditees, found)
			}
		}
	}
	return m.audit(ctx, auditees)
}

// installedToAudit returns nil if what has that name in the scope is no package.
func (w *workspace) installedToAudit(name string) *auditee {
	place, err := w.scope.Follow(name)
	found := &auditee{name: path.Base(name), dir: place}
	switch exports := w.scope.Kind == scope.ClaudeAI; {
	case exports && path.Ext(name) != ".zip":
		return nil
	case err != nil:
		found.dir = filepath.Join(w.scope.Root, filepath.FromSlash(name))
		found.fetch = func(context.Context) (*source.Fetched, error) { return nil, err }
	case exports:
		found.fetch = func(context.Context) (*source.Fetched, error) { return source.FromArchive(place) }
	case IsPackage(place):
		found.fetch = func(context.Context) (*source.Fetched, error) {
			// An agent can read every file there, whatever a .gitignore says.
			tree, err := skill.Collect(skill.Dir(place), ".", skill.Rules{Packed: true, Skip: []string{"node_modules", ".venv"}})
			if err == nil {
				tree.Folder = found.name
			}
			return &source.Fetched{Tree: tree}, err
		}
	default:
		return nil
	}
	return found
}

// IsPackage reports whether dir itself holds a skill or a manifest.
func IsPackage(dir string) bool {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return false
	}
	return slices.ContainsFunc([]string{skill.DocumentFile, skill.ManifestFile}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// audit fails closed without stopping: a skill that cannot be read gets a
// report with that error in it, and the others are still audited.
func (m *Manager) audit(ctx context.Context, auditees []*auditee) ([]*audit.Report, error) {
	err := each(ctx, m, "Auditing", runtime.GOMAXPROCS(0), auditees, func(ctx context.Context, a *auditee) (err error) {
		if a.report, err = a.run(ctx); err != nil {
			a.report = audit.Unreadable(a.name, err)
		}
		a.report.Dir = a.dir
		return ctx.Err()
	})
	reports := make([]*audit.Report, len(auditees))
	for i, a := range auditees {
		reports[i] = a.report
	}
	return reports, err
}

func (a *auditee) run(ctx context.Context) (*audit.Report, error) {
	fetched, err := a.fetch(ctx)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	files, err := skill.Inspect(fetched.Tree)
	if err != nil {
		return nil, err
	}
	return audit.Run(files)
}
