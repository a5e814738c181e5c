package pkgmgr

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// An item is a folder or a file that a member puts in the scope.
type item struct {
	name    string
	content string // the fingerprint that it should have
	found   occupant
	inPlace bool // what was found will do
	slot    int  // where it is staged, if it is not in place
}

// foldersOf returns the names of a package's folders: one for each folder of
// skills, or, if it has no SKILL.md, one that no agent takes for a skill.
func (w *workspace) foldersOf(name string, isSkill bool) []string {
	if !isSkill && w.layout.Claude {
		return []string{w.scope.Claude(scope.Packages, name)}
	}
	var names []string
	for _, folder := range w.layout.SkillFolders {
		if isSkill {
			names = append(names, folder+"/"+name)
		}
	}
	return names
}

// A placedPart is a command or a subagent, with the name of its item.
type placedPart struct {
	skill.Part
	name string
}

func (w *workspace) partsOf(files *skill.Package) (parts []placedPart) {
	if !w.layout.Claude {
		return nil
	}
	for _, part := range files.Commands {
		parts = append(parts, placedPart{part, w.scope.Claude(scope.Commands, path.Base(part.Path))})
	}
	for _, part := range files.Agents {
		parts = append(parts, placedPart{part, w.scope.Claude(scope.Subagents, path.Base(part.Path))})
	}
	return parts
}

// A site is where one member's items are worked out and built.
type site struct {
	*workspace
	member  *member
	staging bool
	found   map[string]occupant
}

func (s *site) item(name string) (item, error) {
	found, ok := s.found[name]
	if !ok {
		var err error
		if found, err = s.look(name); err != nil {
			return item{}, err
		}
		s.found[name] = found
	}
	return item{name: name, found: found}, nil
}

// installedCopy returns the member's files as they are in the scope, if they
// are the locked ones. A project that commits its skills then needs no
// download. It returns nil where the source matters, to a policy or to verify,
// and only the lock ties these files to it.
func (s *site) installedCopy() *skill.Tree {
	m := s.member
	tied := m.vetted.Summary != nil
	if !m.pinned || m.spec.IsLocal() || !tied && (m.entry.OCI != "" || s.doubtsLock || s.hasPolicy()) {
		return nil
	}
	defer s.useDisk()()
	for _, name := range s.foldersOf(m.name, true) {
		if it, err := s.item(name); err == nil && it.found.content == m.entry.Content {
			return it.found.tree(m.name)
		}
	}
	return nil
}

// build reads the tree, and sets the member's items and its entry in the record.
func (s *site) build(tree *skill.Tree) (*skill.Package, error) {
	m := s.member
	defer s.useDisk()()
	m.items, m.installed = nil, scope.Installed{Items: map[string]string{}}
	files, err := s.buildFolders(tree)
	if err != nil {
		return nil, err
	}
	switch {
	case s.scope.Kind == scope.ClaudeAI:
		err = s.buildUpload(files)
	case s.layout.Claude:
		err = s.buildParts(files)
	}
	m.installed.Description, m.installed.Content = files.Description, files.Content
	m.installed.Files, m.installed.Executables = files.Sums, files.Executables
	for _, it := range m.items {
		m.installed.Items[it.name] = it.content
	}
	return files, err
}

func (s *site) buildFolders(tree *skill.Tree) (files *skill.Package, err error) {
	m := s.member
	names := s.foldersOf(m.name, tree.Has(skill.DocumentFile))
	for _, name := range names {
		it, err := s.item(name)
		if err != nil {
			return nil, err
		}
		// Where nothing is in the way, the files are hashed as they are copied.
		if files == nil && it.found.content != "" {
			if files, err = m.extract(tree, "", nil); err != nil {
				return nil, err
			}
		}
		it.inPlace = files != nil && s.willDo(it.found, files, names)
		if !it.inPlace && (s.staging || files == nil) {
			var dest string
			if it.slot, dest, err = s.stage(name); err != nil {
				return nil, err
			}
			if files, err = m.extract(tree, dest, files); err != nil {
				return nil, err
			}
		}
		it.content = files.Content
		m.items = append(m.items, it)
	}
	if files == nil {
		return m.extract(tree, "", nil)
	}
	return files, nil
}

// willDo reports whether a folder that is there can stay.
func (s *site) willDo(found occupant, files *skill.Package, folders []string) bool {
	recorded := s.record.Skills[s.member.name]
	switch {
	case found.content != files.Content:
		return false
	case recorded.Content == files.Content && s.member.spec.IsLocal() && !slices.Equal(recorded.Executables, files.Executables):
		return false // modes are outside the content hash
	}
	// Other installers link one agent's folder to another's. That is fine
	// unless the other is about to go.
	return !found.isLink() || !slices.ContainsFunc(recorded.ItemNames(), func(name string) bool {
		target, err := s.scope.Path(name)
		return err == nil && target == found.path && !slices.Contains(folders, name)
	})
}

// stage returns no path if nothing is to be written.
func (s *site) stage(name string) (slot int, path string, err error) {
	if !s.staging {
		return 0, "", nil
	}
	return s.txn.Stage(name)
}

// extract reads the tree, copying it to dest if there is one, and holds it to
// the lock and to any earlier reading.
func (m *member) extract(tree *skill.Tree, dest string, earlier *skill.Package) (*skill.Package, error) {
	files, err := skill.Extract(tree, dest)
	switch {
	case err != nil:
		return nil, err
	case m.pinned && !m.entry.Local && files.Content != m.entry.Content:
		return nil, fault.Refuse("its files have the content hash %s, and the lock pins %s", files.Content, m.entry.Content).
			Hint("find out whether the source or %s was changed", lockfile.LockName)
	case earlier != nil && files.Content != earlier.Content:
		return nil, errors.New("its files changed while they were being read")
	}
	return files, nil
}

// buildFile adds an item that is one file.
func (s *site) buildFile(name string, write func(io.Writer) error) error {
	it, err := s.item(name)
	if err != nil {
		return err
	}
	digest, err := cache.DigestOf(write)
	if err != nil {
		return err
	}
	it.content = strings.TrimPrefix(digest, "sha256:")
	// Git may have converted a command's line endings, to no ill effect.
	it.inPlace = it.found.content == it.content || path.Ext(name) == ".md" && it.found.isWithLF(it.content, nil)
	if !it.inPlace && s.staging {
		var dest string
		if it.slot, dest, err = s.stage(name); err == nil {
			err = writeNew(dest, write)
		}
	}
	s.member.items = append(s.member.items, it)
	return err
}

func writeNew(path string, write func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(f)
	return errors.Join(write(buffered), buffered.Flush(), f.Close())
}

func (s *site) buildUpload(files *skill.Package) (err error) {
	if s.member.upload, err = claudeai.Convert(files, s.member.name); err != nil {
		return err
	}
	return s.buildFile(s.member.name+".zip", s.member.upload.WriteZip)
}

// buildParts adds what only Claude Code takes: commands, subagents and hooks.
func (s *site) buildParts(files *skill.Package) error {
	m := s.member
	for _, part := range s.partsOf(files) {
		if m.entry.Local && s.scope.IsOriginal(part.name, filepath.Join(m.sourceFolder(), part.Path)) {
			return fault.New("%s would be installed over itself", part.Path).Hint("keep it in another folder, and name that in %s", skill.ManifestFile)
		}
		err := s.buildFile(part.name, func(w io.Writer) error {
			_, err := w.Write(part.Data)
			return err
		})
		if err != nil {
			return err
		}
	}
	m.installed.Map = mapEntries(m.name, files)

	folder := hooks.InProject(m.items[0].name)
	if s.scope.Kind == scope.Personal {
		folder = hooks.InPersonal(s.scope.Home, m.items[0].name)
	}
	for _, event := range slices.Sorted(maps.Keys(files.Hooks)) {
		for _, value := range files.Hooks[event] {
			group, err := hooks.Expand(hooks.Group{Event: event, Value: value}, folder)
			if err != nil {
				return fmt.Errorf("%s: %w", files.Manifest.Hooks, err)
			}
			m.installed.Hooks = append(m.installed.Hooks, group)
		}
	}
	return nil
}

// mapEntries returns a package's lines in the table in CLAUDE.md.
func mapEntries(name string, files *skill.Package) []skillmap.Entry {
	var entries []skillmap.Entry
	if document := files.Document; document != nil {
		entry := skillmap.Entry{Name: name, Kind: skillmap.Skill, When: cmp.Or(document.Text("when_to_use"), document.Description())}
		if document.Bool("disable-model-invocation") {
			entry.Kind = skillmap.Command
		}
		entries = append(entries, entry)
	}
	for _, command := range files.Commands {
		entries = append(entries, skillmap.Entry{Name: command.Name(), Kind: skillmap.Command, When: command.Document.Description()})
	}
	return entries
}
