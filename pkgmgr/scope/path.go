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
	"github.com/skillpm/skillpm/internal/ospath"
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
		dir, base := path.Split(name) // path.Dir would spoil //server/share
		folder, err := s.Folder(strings.TrimSuffix(dir, "/"))
		return filepath.Join(folder, base), err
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

// Folder is Follow for a folder, but quick for those of the scope's Layout.
// Nothing is remembered before that, since undoing a journal can move links.
func (s *Scope) Folder(name string) (string, error) {
	if known, ok := s.folders.Load(name); ok {
		return known.(string), nil //nolint:forcetypeassert // only strings are stored
	}
	return s.Follow(name)
}

// Follow returns where name leads, whether or not anything is there. Only the
// personal scope, which no clone can write, may lead outside its root.
func (s *Scope) Follow(name string) (string, error) {
	target, err := RealPath(ospath.Absolute(s.Root, filepath.FromSlash(name)))
	if err != nil || s.Kind == Personal {
		return target, err
	}
	if InProject(s.Root, target) || name == RecordName && filepath.Dir(target) == s.State() {
		return target, nil
	}
	return "", fault.Refuse("%s leads to %s, outside the project", name, target).Hint("replace the link with a real file or folder")
}

// InProject is Within, but git's folder and skillpm's own do not count: they
// are the user's, not part of what was cloned.
func InProject(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	folders := strings.Split(strings.ToLower(relative), string(filepath.Separator))
	return err == nil && filepath.IsLocal(relative) && !slices.Contains(folders, ".git") && !slices.Contains(folders, skill.StateFolder)
}

// Within reports whether path is dir or lies beneath it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

const maxLinks = 40

// RealPath is ospath.Real for a path that need not exist yet: it says
// where a write to it would land.
func RealPath(path string) (string, error) {
	at, absent := path, ""
	for links := 0; links <= maxLinks; {
		resolved, err := ospath.Real(at)
		if err == nil {
			return filepath.Join(resolved, absent), nil
		}
		if !errors.Is(err, fs.ErrNotExist) || at == filepath.Dir(at) {
			return "", fmt.Errorf("cannot follow %s: %w", path, err)
		}
		target, err := os.Readlink(at)
		if err != nil {
			at, absent = filepath.Dir(at), filepath.Join(filepath.Base(at), absent)
			continue
		}
		parent, err := ospath.Real(filepath.Dir(at))
		if err != nil {
			return "", err
		}
		// Cleaning a dangling target can turn it into a path that exists.
		at, absent, links = filepath.Join(ospath.Absolute(parent, target), absent), "", links+1
	}
	return "", fmt.Errorf("%s leads through too many links", path)
}
