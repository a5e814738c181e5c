package scope

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/skill"
)

// What Claude Code's folder holds beside skills, for [Scope.Claude].
const (
	Commands  = "commands"
	Subagents = "agents"
	Packages  = "packages" // those with no SKILL.md, which are not skills
	Settings  = "settings.json"
)

// AttributesFile keeps git from converting the line endings of what is
// installed. There is one beside each folder of skills.
const AttributesFile = ".gitattributes"

// Claude returns the name of something in Claude Code's folder.
func (s *Scope) Claude(elements ...string) string {
	return s.claude + "/" + path.Join(elements...)
}

// Memory returns the name of the scope's CLAUDE.md.
func (s *Scope) Memory() string {
	if s.Kind == Personal {
		return s.Claude("CLAUDE.md")
	}
	if _, err := os.Lstat(filepath.Join(s.Root, "CLAUDE.md")); err != nil {
		if _, err := os.Lstat(filepath.Join(s.Root, ".claude", "CLAUDE.md")); err == nil {
			return s.Claude("CLAUDE.md")
		}
	}
	return "CLAUDE.md"
}

// Path returns the real path of something that skillpm may write: an installed
// item, or a file that it edits. Any other name is refused.
//
// A file that is edited, such as settings.json, is followed if it is a link.
// An item is not: a link in its place is the user's.
func (s *Scope) Path(name string) (string, error) {
	switch {
	case s.IsItem(name):
		folder, err := s.Folder(path.Dir(name))
		return filepath.Join(folder, path.Base(name)), err
	case s.isEdited(name):
		return s.Follow(name)
	}
	return "", fault.Refuse("%s is not a place where skillpm installs", name)
}

// IsItem reports whether name is where a skill, a command, a subagent or a zip
// would be installed.
func (s *Scope) IsItem(name string) bool {
	folder, base := path.Split(name)
	folder = strings.TrimSuffix(folder, "/")
	switch {
	case skill.ValidatePath(base) != nil || base[0] == '.':
		return false
	case s.Kind == ClaudeAI:
		return name == base && path.Ext(base) == ".zip"
	case folder == s.Claude(Commands) || folder == s.Claude(Subagents):
		return path.Ext(base) == ".md"
	}
	return folder == s.Claude(Packages) || slices.ContainsFunc(Agents(), func(a Agent) bool { return s.SkillFolder(a) == folder })
}

func (s *Scope) isEdited(name string) bool {
	switch name {
	case lockfile.WantsName, lockfile.LockName, RecordName:
		return true
	case s.Claude(Settings), s.Claude("CLAUDE.md"), "CLAUDE.md":
		return s.Kind != ClaudeAI
	}
	return s.Kind == Project && slices.ContainsFunc(Agents(), func(a Agent) bool { return name == Attributes(a.Project) })
}

// Attributes returns the name of the AttributesFile for a folder of skills.
func Attributes(skillFolder string) string { return path.Join(path.Dir(skillFolder), AttributesFile) }

// Folder is Follow for a folder, and remembers its answers.
func (s *Scope) Folder(name string) (string, error) {
	if known, ok := s.folders.Load(name); ok {
		return known.(string), nil //nolint:forcetypeassert // only strings are stored
	}
	folder, err := s.Follow(name)
	if err == nil {
		s.folders.Store(name, folder)
	}
	return folder, err
}

// Follow returns where name leads, whether or not anything is there. Only the
// personal scope, which no clone can write, may lead outside its root.
func (s *Scope) Follow(name string) (string, error) {
	target, err := RealPath(absolute(s.Root, filepath.FromSlash(name)))
	if err != nil || s.Kind == Personal {
		return target, err
	}
	if !Within(s.Root, target) {
		return "", fault.Refuse("%s leads to %s, outside the project", name, target).Hint("replace the link with a real file or folder")
	}
	if inside := filepath.ToSlash(target[len(s.Root):]) + "/"; strings.Contains(strings.ToLower(inside), "/.git/") {
		return "", fault.Refuse("%s leads into git's own folder", name).Hint("replace the link with a real file or folder")
	}
	return target, nil
}

// Within reports whether path is dir or lies beneath it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// RealPath is filepath.EvalSymlinks for a path that need not exist yet: it says
// where a write to it would land.
func RealPath(path string) (string, error) {
	for range 255 {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return resolved, err
		}
		parent, err := RealPath(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = filepath.Join(parent, filepath.Base(path))
		if target, err := os.Readlink(path); err == nil {
			path = absolute(parent, target)
			continue
		}
		return path, nil
	}
	return "", fmt.Errorf("%s leads through too many links", path)
}
