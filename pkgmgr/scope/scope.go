// Package scope knows where things go: a scope's root, each agent's folder for
// skills, and the record of what was installed there.
//
// Files are referred to by name. In a project, a name is a slash-separated
// path from the root, so that it means the same in every clone; in the
// personal scope it is an absolute path. [Scope.Path] turns a name into a real
// path, and is the one gate that keeps a cloned project's links, lock, record
// and journal from reaching outside it.
package scope

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/skill"
)

// Kind is a kind of scope.
type Kind string

// The kinds of scope.
const (
	Project  Kind = "project"   // one repository, shared with a team
	Personal Kind = "personal"  // every project of one user
	ClaudeAI Kind = "claude-ai" // zips to upload to claude.ai
)

// DefaultExportDir is the claude-ai scope's folder, unless another is chosen.
const DefaultExportDir = "claude-ai-export"

// Choice says which scope to work on. The zero value is the project.
type Choice struct {
	Kind Kind
	Dir  string // the claude-ai scope's folder
}

// Scope is one place where skills are installed. Its paths have no links.
type Scope struct {
	Kind Kind
	// Root holds skills.yaml and skills.lock.
	Root string
	// Project is the folder within which the scope's files may name sources,
	// and whose policy applies. It is "" for the personal scope.
	Project string
	// Home is the user's home folder.
	Home string

	flag    string   // what aims a command at it
	claude  string   // the name of Claude Code's folder
	folders sync.Map // folder name → real path
}

// Locate finds the chosen scope for a user working in dir.
func Locate(choice Choice, dir, configDir string) (*Scope, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	if dir, err = RealPath(dir); err != nil {
		return nil, err
	}
	realHome, err := RealPath(home)
	if err != nil {
		return nil, err
	}
	s := &Scope{Kind: cmp.Or(choice.Kind, Project), Home: home, claude: ".claude"}
	switch s.Kind {
	case Project:
		if s.Root = projectRoot(dir, realHome); s.Root == realHome {
			return nil, fault.Usage("your home folder is not a project").Hint("pass -g for your personal skills, or go to a project")
		}
		if _, err := os.Lstat(filepath.Join(s.Root, lockfile.WantsName)); err == nil && filepath.Base(s.Root) == DefaultExportDir {
			return nil, fault.Usage("%s holds zips for claude.ai, and is not a project", DefaultExportDir).
				Hint("run the command in the folder above, with --scope %s for these zips", ClaudeAI)
		}
		s.Project = s.Root
	case Personal:
		err = s.locatePersonal(configDir)
	case ClaudeAI:
		err = s.locateExport(choice.Dir, dir, realHome)
	default:
		err = fault.Usage("%q is not a scope", choice.Kind).Hint("%s", suggest.Hint(string(choice.Kind), []string{string(Project), string(Personal), string(ClaudeAI)}))
	}
	return s, err
}

func (s *Scope) locatePersonal(configDir string) error {
	claude, err := config.ClaudeDir()
	if err != nil {
		return err
	}
	s.flag, s.claude = " -g", filepath.ToSlash(claude)
	s.Root, err = RealPath(configDir)
	return err
}

func (s *Scope) locateExport(chosen, dir, home string) (err error) {
	if s.flag = " --scope " + string(ClaudeAI); chosen != "" {
		s.flag += ` --dir "` + chosen + `"`
	}
	if s.Root, err = RealPath(ospath.Absolute(dir, cmp.Or(chosen, DefaultExportDir))); err != nil {
		return err
	}
	if s.Project = projectRoot(dir, home); chosen == "" && !Within(s.Project, s.Root) {
		return fault.Refuse("%s is a link to %s, outside the project", DefaultExportDir, s.Root).Hint("pass --dir to use that folder")
	}
	if s.Project == home {
		s.Project = s.Root
	}
	return nil
}

// projectRoot returns the nearest folder at or above dir with a skills.yaml,
// else the nearest with a .git, else dir. The search stops short of home,
// whose .claude folder is the personal scope.
func projectRoot(dir, home string) string {
	for _, marker := range []string{lockfile.WantsName, ".git"} {
		for at := dir; at != home; at = filepath.Dir(at) {
			if _, err := os.Lstat(filepath.Join(at, marker)); err == nil {
				return at
			}
			if at == filepath.Dir(at) {
				break
			}
		}
	}
	return dir
}

// State returns the folder for the scope's lock, staging, record and backups.
// It is outside every agent's folder, since agents load whatever is in those.
func (s *Scope) State() string { return filepath.Join(s.Root, skill.StateFolder) }

// Display returns a name as it is shown to the user.
func (s *Scope) Display(name string) string {
	path := filepath.FromSlash(name)
	if relative, err := filepath.Rel(s.Home, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(relative) {
		return filepath.Join("~", relative)
	}
	return path
}

// Flag returns what to add to a command, in a hint, to aim it at this scope.
func (s *Scope) Flag() string { return s.flag }
