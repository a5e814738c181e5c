package doctor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
)

var (
	brokenLink  = rule{"broken-link", check.Error}
	outsideLink = rule{"outside-link", check.Warning}
	wrongName   = rule{"wrong-file-name", check.Error}
	tooDeep     = rule{"too-deep", check.Error}
	tooLarge    = rule{"too-large", check.Error}
	notAFolder  = rule{"not-a-folder", check.Error}
	reserved    = rule{"reserved-folder", check.Error}
	backup      = rule{"backup-loaded", check.Warning}
)

// An entry is one thing in a folder, after following links as Claude Code does.
type entry struct {
	name, path string
	isDir      bool
}

// list returns the files and folders in dir, which need not exist.
func (e *exam) list(dir string) []entry {
	if e.leavesProject(dir) {
		return nil
	}
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		e.checkLink(dir)
	} else if err != nil {
		e.findings = append(e.findings, cannotRead(dir, err))
	}
	var entries []entry
	for _, item := range found {
		path, mode := filepath.Join(dir, item.Name()), item.Type()
		if !mode.IsDir() && !mode.IsRegular() {
			info, err := os.Stat(path)
			if err != nil {
				e.checkLink(path)
				continue
			}
			if mode = info.Mode(); e.leavesProject(path) {
				continue
			}
		}
		if (mode.IsDir() || mode.IsRegular()) && !skill.IsLitter(item.Name()) && item.Name() != ".git" {
			entries = append(entries, entry{item.Name(), path, mode.IsDir()})
		}
	}
	return entries
}

// peek is list for a folder that Claude Code does not read, where a fault is no finding.
func (e *exam) peek(dir string) []entry { return (&exam{Places: e.Places}).list(dir) }

// leavesProject reports a path in the project that a link takes out of it. A
// cloned project must not be able to make skillpm read the user's other files.
func (e *exam) leavesProject(path string) bool {
	if e.Project == "" || !scope.Within(e.Project, path) || scope.Within(e.Personal, path) {
		return false
	}
	target, err := ospath.Real(path)
	if err != nil || scope.Within(e.Project, target) {
		return false
	}
	e.report(outsideLink, path, 0, fmt.Sprintf("it leads to %s, outside the project, so it was not examined and other clones lack it", e.display(target)),
		"replace the link with a copy, or move it to the personal scope")
	return true
}

func (e *exam) checkLink(path string) {
	if target, err := os.Readlink(path); err == nil {
		e.report(brokenLink, path, 0, fmt.Sprintf("it links to %s, which is not there", target), "remove the link, or restore what it points to")
	}
}

var errTooLarge = fmt.Errorf("it is larger than %d bytes", skill.MaxDocumentBytes)

func readFile(path string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, skill.MaxDocumentBytes+1))
	if len(data) > skill.MaxDocumentBytes {
		return nil, errTooLarge
	}
	return data, err
}

// read returns a file that need not exist, and false if there is nothing to examine.
func (e *exam) read(path string) ([]byte, bool) {
	if e.leavesProject(path) {
		return nil, false
	}
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		e.checkLink(path)
	} else if err != nil {
		e.findings = append(e.findings, cannotRead(path, err))
	}
	return data, err == nil
}

// walk notes the items under a root, and what lies beside them and is not loaded.
func (e *exam) walk(r root) {
	for _, found := range e.list(filepath.Join(r.dir, "skills")) {
		if found.isDir {
			e.walkSkill(r, found)
		} else {
			e.checkLooseFile(found)
		}
	}
	e.walkParts(r, Command, filepath.Join(r.dir, "commands"), "", map[string]bool{})
	e.walkParts(r, Subagent, filepath.Join(r.dir, "agents"), "", map[string]bool{})
}

func (e *exam) checkLooseFile(file entry) {
	switch stem, extension := splitName(file.name); {
	case extension == ".zip" || extension == ".skill":
		e.report(notAFolder, file.path, 0, "Claude Code does not load an archive",
			"move it out of there, and give it to `skillpm install`")
	case extension == ".md" && !isReadme(file.name):
		if strings.EqualFold(file.name, skill.DocumentFile) {
			stem = "NAME"
		}
		e.report(notAFolder, file.path, 0, "Claude Code loads a skill only from a folder of its own",
			"move it to "+e.display(filepath.Join(filepath.Dir(file.path), stem, skill.DocumentFile)))
	}
}

func (e *exam) walkSkill(r root, folder entry) {
	entries := e.list(folder.path)
	document := filepath.Join(folder.path, skill.DocumentFile)
	// By name rather than by Stat, which ignores case on some systems.
	loads := slices.ContainsFunc(entries, func(file entry) bool { return file.name == skill.DocumentFile && !file.isDir })
	switch {
	case folder.name == "synced" && loads:
		e.report(reserved, folder.path, 0, "Claude Code keeps this folder name for itself, and loads no skill from it", "rename the folder")
	case r.personal && (folder.name == "synced" || folder.name == ".trash"):
	case loads:
		e.items = append(e.items, &Item{Kind: Skill, Name: folder.name, Path: document, Personal: r.personal})
		if _, extension := splitName(folder.name); folder.name[0] == '.' || strings.HasSuffix(folder.name, "~") ||
			slices.Contains([]string{".bak", ".old", ".orig", ".backup", ".disabled"}, extension) {
			e.report(backup, folder.path, 0, "it looks put aside, but Claude Code loads it like any other skill", "move it out of the skills folder")
		}
	case r.personal && exists(filepath.Join(folder.path, ".claude-plugin", "plugin.json")):
		// A plugin, whose skills lie deeper.
	default:
		e.explainEmpty(folder, entries)
	}
}

// explainEmpty says why a folder in skills/ gives no skill, if it was meant to.
func (e *exam) explainEmpty(folder entry, entries []entry) {
	for _, file := range entries {
		name := strings.ToLower(file.name)
		if !file.isDir && (strings.HasPrefix(name, "skill.") || name == "skills.md" || name == strings.ToLower(folder.name)+".md") {
			e.report(wrongName, file.path, 0, "Claude Code loads a skill only from a file named "+skill.DocumentFile, "rename it to "+skill.DocumentFile)
			return
		}
	}
	nested, _ := skill.Find(skill.Dir(folder.path), ".") // list has reported a folder that cannot be read
	for _, dir := range nested {
		if path := filepath.Join(folder.path, filepath.FromSlash(dir)); dir != "." {
			e.report(tooDeep, path, 0, "Claude Code loads a skill only from directly under the skills folder",
				"move it to "+e.display(filepath.Join(filepath.Dir(folder.path), filepath.Base(path))))
		}
	}
}

// walkParts notes the commands or subagents in dir and below. Seen guards
// against a loop of links.
func (e *exam) walkParts(r root, kind Kind, dir, prefix string, seen map[string]bool) {
	if resolved, err := ospath.Real(dir); err == nil {
		if seen[resolved] {
			return
		}
		seen[resolved] = true
	}
	entries := e.list(dir)
	if kind == Command && prefix != "" {
		// A command may also be a folder, laid out as a skill is.
		if i := slices.IndexFunc(entries, func(file entry) bool { return strings.EqualFold(file.name, skill.DocumentFile) }); i >= 0 {
			e.items = append(e.items, &Item{Kind: kind, Name: strings.TrimSuffix(prefix, ":"), Path: entries[i].path, Personal: r.personal})
			return
		}
	}
	for _, found := range entries {
		switch stem, extension := splitName(found.name); {
		case found.isDir:
			e.walkParts(r, kind, found.path, prefix+found.name+":", seen)
		case strings.HasSuffix(found.name, ".md"):
			e.items = append(e.items, &Item{Kind: kind, Name: prefix + stem, Path: found.path, Personal: r.personal})
		case slices.Contains([]string{".md", ".markdown", ".mdx", ".mdc", ".txt"}, extension) && !isReadme(found.name):
			e.report(wrongName, found.path, 0, fmt.Sprintf("Claude Code loads a %s only from a file whose name ends in .md", kind),
				"rename it to "+strings.TrimSuffix(stem, ".md")+".md")
		}
	}
}

// splitName returns a file's name without its extension, and that in lower case.
func splitName(name string) (stem, extension string) {
	extension = filepath.Ext(name)
	return strings.TrimSuffix(name, extension), strings.ToLower(extension)
}

func isReadme(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	return slices.Contains([]string{"README", "LICENSE", "CHANGELOG", "CLAUDE", "AGENTS"}, stem)
}
