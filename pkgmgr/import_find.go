package pkgmgr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

// This file reads what other installers leave behind. `npx skills` keeps a lock;
// `gh skill` notes the source in each SKILL.md. In a project both arrive with a
// clone, so they are trusted no more than skills.yaml is.

// A foreigner is a skill that another tool installed.
type foreigner struct {
	name      string // of its folder, by which agents know it
	installer installer
	notedIn   string // the file that gives its source
	spec      source.Spec
	// otherSpecs are tried in turn if spec cannot be opened.
	otherSpecs []source.Spec
	// followsReleases is set if spec.Ref is only the newest release of the day.
	followsReleases bool
	folders         []string // the folders of skills that have it

	from   source.Source
	evals  skill.Sums          // the source's, which the other tools copy and skillpm does not
	copies map[string]occupant // what is in those folders, by its name in the scope
	best   *likeness           // the closest state of the source
	err    error               // why it cannot be imported
}

// findForeigners returns the scope's skills from other tools, by name.
func (w *workspace) findForeigners() ([]*foreigner, error) {
	present, err := w.listSkillFolders()
	if err != nil {
		return nil, err
	}
	lockName, entries, err := w.readForeignLock()
	if err != nil {
		return nil, err
	}
	var found []*foreigner
	claimed := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		name := w.folderFor(norm.NFC.String(key), present)
		// The personal lock also lists whatever gh installs in any project.
		if w.scope.Kind == scope.Personal && (present[name] == nil || w.notedByGH(name, present[name]) != nil) {
			continue
		}
		f := &foreigner{name: name, installer: skillsCLI(), notedIn: lockName, folders: present[name]}
		f.readEntry(entries[key], key, w.scope.Root)
		found, claimed[name] = append(found, f), true
	}
	for name, folders := range present {
		if f := w.notedByGH(name, folders); f != nil && !claimed[name] {
			found = append(found, f)
		}
	}
	slices.SortStableFunc(found, func(a, b *foreigner) int { return strings.Compare(a.name, b.name) })
	return found, nil
}

// listSkillFolders maps each name in any agent's folder to the folders with it.
func (w *workspace) listSkillFolders() (map[string][]string, error) {
	present, listed := map[string][]string{}, map[string]bool{}
	for _, agent := range scope.Agents() {
		folder := w.scope.SkillFolder(agent)
		dir, err := w.scope.Folder(folder)
		if err != nil || listed[folder] {
			continue // one that leads out of the project is not the project's
		}
		listed[folder] = true
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name := norm.NFC.String(entry.Name())
			present[name] = append(present[name], folder)
		}
	}
	return present, nil
}

// installedDocument returns the SKILL.md of a folder on disk, or nil.
func (w *workspace) installedDocument(folder, name string) *skill.Document {
	dir, err := w.scope.Follow(folder + "/" + name)
	if err != nil {
		return nil
	}
	document, _ := skill.ReadDocument(skill.Dir(dir), skill.DocumentFile) // unreadable says nothing
	return document
}

// folderFor returns the folder in which `npx skills` put the skill of that name.
// It keeps only ASCII, so all Korean names get the one folder "unnamed-skill".
// A skill that lost its folder that way gets one under its own name.
func (w *workspace) folderFor(name string, present map[string][]string) string {
	if present[name] != nil {
		return name
	}
	plain := regexp.MustCompile(`[^a-z0-9._]+`).ReplaceAllString(strings.ToLower(name), "-")
	plain = cmp.Or(strings.Trim(plain, ".-"), "unnamed-skill")
	if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return plain
	}
	for _, folder := range present[plain] {
		if document := w.installedDocument(folder, plain); document != nil && norm.NFC.String(document.Text("name")) == name {
			return plain
		}
	}
	return name
}

// A foreignEntry is one skill in a lock of `npx skills`.
type foreignEntry struct {
	Source        string `json:"source"`
	SourceType    string `json:"sourceType"`
	SourceURL     string `json:"sourceUrl"`
	SourceBaseURL string `json:"sourceBaseUrl"`
	Ref           string `json:"ref"`
	PinnedRef     string `json:"pinnedRef"`
	SkillPath     string `json:"skillPath"`
}

// foreignLock returns the name of the scope's lock, and the version of its format.
func (w *workspace) foreignLock() (name string, version int) {
	if w.scope.Kind == scope.Project {
		return "skills-lock.json", 1
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "skills", ".skill-lock.json"), 3
	}
	return filepath.Join(w.scope.Home, ".agents", ".skill-lock.json"), 3
}

func (w *workspace) readForeignLock() (shown string, entries map[string]foreignEntry, err error) {
	name, version := w.foreignLock()
	shown = w.describe(name)
	file, err := w.scope.Follow(name)
	if err != nil {
		return "", nil, err
	}
	data, err := yamlfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	var lock struct {
		Version int                     `json:"version"`
		Skills  map[string]foreignEntry `json:"skills"`
	}
	if data, _, err = transform.Bytes(textunicode.BOMOverride(transform.Nop), data); err == nil {
		err = json.Unmarshal(data, &lock)
	}
	if err != nil {
		return "", nil, fault.New("%s cannot be read: %s", shown, explainForeignLock(data, err)).Hint("correct it, or restore it from git")
	}
	if lock.Version != version {
		return "", nil, fault.New("%s has version %d, and skillpm reads version %d", shown, lock.Version, version).
			Hint("add each skill with `skillpm install SOURCE%s`, which adopts an identical folder", w.scope.Flag())
	}
	return shown, lock.Skills, nil
}

func explainForeignLock(data []byte, err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: %v", 1+strings.Count(string(data[:syntax.Offset]), "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("%s should not be a JSON %s", cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	}
	return err.Error()
}

// readEntry takes the source from the entry with that name, in a lock in dir.
func (f *foreigner) readEntry(e foreignEntry, name, dir string) {
	location, in := cmp.Or(e.SourceURL, e.Source), source.Context{Dir: dir}
	switch e.SourceType {
	case "github", "gitlab", "git":
		if e.SourceType != "github" && !strings.Contains(location, ":") {
			f.err = errors.New("its entry does not say which server has the repository")
		} else if f.spec, f.err = parseRepository(location, cmp.Or(e.PinnedRef, e.Ref)); f.err == nil && e.SkillPath != "" {
			f.spec, f.err = f.spec.In(e.SkillPath)
			return
		}
	case "well-known":
		if !strings.Contains(location, "://") {
			location = "https://" + location
		}
		f.readSite(cmp.Or(e.SourceBaseURL, location))
	case "node_modules":
		f.spec, f.err = source.Parse("./node_modules/"+e.Source, in)
	case "local", "download":
		f.spec, f.err = source.Parse(location, in)
	default:
		f.err = fmt.Errorf("skillpm does not know the kind of source %q", e.SourceType)
	}
	if f.spec.Skill = name; f.spec.Kind == source.OCI {
		f.err = cmp.Or(f.err, fmt.Errorf("%s is not a source of the kind %q", f.spec.Location, e.SourceType))
	}
}

// readSite lists where a site's index may be. `npx skills` notes the address as
// it was typed, which may be a page of the index, and not which format it found.
func (f *foreigner) readSite(typed string) {
	site, _, _ := strings.Cut(strings.TrimSuffix(typed, "/"), "/.well-known/")
	var specs []source.Spec
	for _, location := range []string{site, site + "/.well-known/agent-skills", site + "/.well-known/skills"} {
		if spec, err := source.Parse(location, source.Context{}); err == nil && spec.Kind == source.Index {
			specs = append(specs, spec)
		}
	}
	if len(specs) == 0 {
		f.err = fmt.Errorf("%s is not the address of a site", typed)
		return
	}
	f.spec, f.otherSpecs = specs[0], specs[1:]
}

func parseRepository(location, ref string) (source.Spec, error) {
	spec, err := source.Parse(location+prefixed("#", ref), source.Context{})
	if err == nil && spec.Kind != source.Git {
		err = fmt.Errorf("%s is not a git repository", location)
	}
	return spec, err
}

// notedByGH returns the skill of that name if `gh skill` installed it, or nil.
func (w *workspace) notedByGH(name string, folders []string) *foreigner {
	for _, folder := range folders {
		document := w.installedDocument(folder, name)
		if document == nil {
			continue
		}
		f := &foreigner{name: name, installer: ghSkill(), folders: folders, notedIn: w.describe(path.Join(folder, name, skill.DocumentFile))}
		switch local := document.Metadata("local-path"); {
		case document.Metadata("github-repo") != "" && document.Metadata("github-tree-sha") != "":
			f.readGitHubNotes(document)
		case local != "":
			if f.spec, f.err = source.Parse(local, source.Context{Dir: w.scope.Root}); f.err == nil && f.spec.Kind != source.Folder {
				f.err = fmt.Errorf("its local-path, %s, is not a folder", local)
			}
		default:
			continue
		}
		return f
	}
	return nil
}

func (f *foreigner) readGitHubNotes(document *skill.Document) {
	// Early versions of gh note the owner apart.
	repository := strings.TrimPrefix(document.Metadata("github-owner")+"/"+document.Metadata("github-repo"), "/")
	pinned := document.Metadata("github-pinned")
	ref, isTag := strings.CutPrefix(document.Metadata("github-ref"), "refs/tags/")
	f.followsReleases = isTag && pinned == ""
	if f.spec, f.err = parseRepository(repository, cmp.Or(pinned, strings.TrimPrefix(ref, "refs/heads/"))); f.err == nil {
		f.spec, f.err = f.spec.In(document.Metadata("github-path"))
	}
}
