package pkgmgr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
)

const newDocument = `---
name: %s
description: %s
---

# %s

Write the steps for the agent here. It reads them only after the description has made it load the skill.

Keep this file short. Put long material in files beside it, and link to each from the step that needs it.
`

// A NewSkill is what Init made.
type NewSkill struct {
	Name  string   `json:"name"`
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

// Init starts a skill in the folder at path, which gives it its name. The
// description may be "". It never replaces a file.
func (m *Manager) Init(path, description string) (NewSkill, error) {
	made := NewSkill{Dir: m.absolute(path)}
	made.Name = filepath.Base(made.Dir)
	if err := cmp.Or(skill.ValidateName(made.Name), skill.ValidateFolderName(made.Name)); err != nil {
		return made, fault.Usage("%w", err).Hint("use a name such as meeting-notes; the description may be in any language")
	}
	topic := strings.ReplaceAll(made.Name, "-", " ")
	description = cmp.Or(description, "Helps with "+topic+". "+check.Placeholder+"what the skill does and when to use it, in a user's words.")
	tree := (&skill.Tree{Folder: made.Name}).
		With(skill.DocumentFile, fmt.Appendf(nil, newDocument, made.Name, skill.Quote(description), strings.ToUpper(topic[:1])+topic[1:])).
		With(skill.ManifestFile, []byte("version: 0.1.0\n")).
		With(eval.DefaultCasesFile, eval.FormatCases([]eval.Case{
			{Query: check.Placeholder + "something that a user would type to get help with " + topic, ShouldTrigger: true},
			{Query: check.Placeholder + "the same need in other words", ShouldTrigger: true},
			{Query: check.Placeholder + "a near miss: the same subject, but another job"},
			{Query: check.Placeholder + "a request that another skill should take"},
		}))
	findings, err := check.Run(tree)
	if err := cmp.Or(err, check.Err(findings)); err != nil {
		return made, err
	}
	for _, file := range tree.Files {
		if _, err := os.Lstat(filepath.Join(made.Dir, file.Path)); err == nil {
			return made, fault.Refuse("%s already exists", filepath.Join(path, file.Path)).Hint("choose another name")
		}
	}
	for _, file := range tree.Files {
		data, err := tree.ReadFile(file.Path)
		if err == nil {
			err = atomicfile.Write(filepath.Join(made.Dir, file.Path), data, 0o644)
		}
		if err != nil {
			return made, err
		}
		made.Files = append(made.Files, file.Path)
	}
	return made, nil
}

func isPlaceholder(c eval.Case) bool { return strings.HasPrefix(c.Query, check.Placeholder) }

func (m *Manager) absolute(path string) string { return ospath.Absolute(m.Dir, path) }

// relative shortens an absolute path that is under the working folder.
func (m *Manager) relative(path string) string {
	if relative, err := filepath.Rel(m.Dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// skillDir returns the absolute folder that path names: itself, or that of a SKILL.md.
func (m *Manager) skillDir(path string) (string, error) {
	dir, hint := m.absolute(path), "name a skill's folder, or its "+skill.DocumentFile
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		if meant := filepath.Join("skills", path); IsPackage(m.absolute(meant)) {
			hint = "did you mean " + meant + "?"
		}
		return "", fault.New("%s does not exist", path).Hint("%s", hint)
	case err != nil:
		return "", err
	case info.IsDir():
		return dir, nil
	case strings.EqualFold(info.Name(), skill.DocumentFile):
		return filepath.Dir(dir), nil
	}
	return "", fault.New("%s is neither a folder nor a %s", path, skill.DocumentFile).Hint("%s", hint)
}

// rewrite replaces the contents of an author's file, and keeps its mode and any link to it.
func rewrite(path string, data []byte) error {
	path, err := ospath.Real(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, info.Mode().Perm())
}
