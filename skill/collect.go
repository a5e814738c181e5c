package skill

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
)

// Rules says what Collect leaves out. Litter and .git always are.
type Rules struct {
	// Packed marks files that their author has chosen already, as in an
	// archive. Otherwise node_modules, .env, the root evals/, and what the
	// manifest's exclude or a .gitignore names, are left out too.
	Packed bool
	// Skip holds more names in the Folder to leave out.
	Skip []string
}

// CollectDir returns the files of the skill in a directory on disk.
func CollectDir(dir string) (*Tree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	resolved, err := ospath.Real(dir)
	if err != nil {
		return nil, err
	}
	tree, err := Collect(Dir(resolved), ".", Rules{})
	if err != nil {
		return nil, err
	}
	tree.Folder = norm.NFC.String(filepath.Base(dir))
	return tree, nil
}

// Collect returns the files of the skill at dir in folder. It reads only the
// files that say what to leave out.
func Collect(folder Folder, dir string, rules Rules) (*Tree, error) {
	c := collector{folder: folder, rules: rules, seen: map[string]string{}}
	if err := c.walk(dir, "", nil); err != nil {
		return nil, err
	}
	if dir != "." {
		c.tree.Folder = norm.NFC.String(path.Base(dir))
	}
	slices.SortFunc(c.tree.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return &c.tree, nil
}

type collector struct {
	folder   Folder
	rules    Rules
	excludes []ignoreRule
	seen     map[string]string // folded path → path
	bytes    int64
	tree     Tree
}

// walk adds the contents of dir, whose path in the skill is prefix.
func (c *collector) walk(dir, prefix string, ignores []ignoreRule) error {
	entries, err := c.folder.List(dir)
	if err != nil {
		return err
	}
	if !c.rules.Packed {
		if ignores, err = c.readRules(dir, prefix, entries, ignores); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		name, inSkill := path.Join(dir, entry.Name), prefix+norm.NFC.String(entry.Name)
		if reason := c.leaveOut(name, inSkill, entry, ignores); reason != "" {
			c.tree.LeftOut = append(c.tree.LeftOut, Omission{inSkill, reason})
			continue
		}
		if err := c.claim(inSkill); err != nil {
			return err
		}
		if entry.Mode.IsDir() {
			err = c.walk(name, inSkill+"/", ignores)
		} else {
			err = c.add(name, inSkill)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRules reads the manifest's exclude, and adds dir's .gitignore to ignores.
func (c *collector) readRules(dir, prefix string, entries []Entry, ignores []ignoreRule) ([]ignoreRule, error) {
	for _, entry := range entries {
		if entry.Name != ".gitignore" && prefix+entry.Name != ManifestFile || entry.Mode.IsDir() {
			continue
		}
		data, err := readLinked(c.folder, path.Join(dir, entry.Name))
		if err != nil {
			return nil, err
		}
		if entry.Name == ManifestFile {
			manifest, err := ParseManifest(data)
			if err != nil {
				return nil, err
			}
			c.excludes = parseIgnore("exclude in "+ManifestFile, "", manifest.Exclude)
			continue
		}
		lines := strings.Split(decodeText(data), "\n")
		ignores = append(slices.Clip(ignores), parseIgnore(prefix+entry.Name, prefix, lines)...)
	}
	if len(ignores)+len(c.excludes) > maxPatterns {
		return nil, fmt.Errorf(".gitignore and exclude have more than the limit of %d patterns", maxPatterns)
	}
	return ignores, nil
}

// leaveOut returns why an entry is not part of the skill, or "".
func (c *collector) leaveOut(name, inSkill string, entry Entry, ignores []ignoreRule) string {
	switch {
	case IsLitter(entry.Name):
		return "litter"
	case strings.EqualFold(entry.Name, ".git"):
		return "git's own data"
	case entry.Name == StateFolder || slices.Contains(c.rules.Skip, name):
		return "written by skillpm"
	case c.rules.Packed || inSkill == DocumentFile || inSkill == ManifestFile:
		return ""
	case entry.Name == "node_modules":
		return "installed dependencies"
	case isEnvFile(entry.Name):
		return "may hold secrets"
	case inSkill == "evals" && !entry.Mode.IsRegular():
		return "the author's evals"
	}
	if origin := ignoredBy(c.excludes, inSkill, entry.Mode.IsDir()); origin != "" {
		return origin
	}
	return ignoredBy(ignores, inSkill, entry.Mode.IsDir())
}

// isEnvFile reports whether name is .env or one of its kin, such as .env.local.
// A sample, such as .env.example, is meant to be shared.
func isEnvFile(name string) bool {
	name = strings.ToLower(name)
	isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist", ".defaults"}, path.Ext(name))
	return name == ".env" || strings.HasPrefix(name, ".env.") && !isSample
}

// claim checks that a path is legal, and that no other is the same to macOS or
// Windows.
func (c *collector) claim(inSkill string) error {
	if err := ValidatePath(inSkill); err != nil {
		return err
	}
	key := Fold(inSkill)
	if other, taken := c.seen[key]; taken {
		return fmt.Errorf("%q and %q differ only by case or Unicode form, and would be one file on macOS or Windows", other, inSkill)
	}
	c.seen[key] = inSkill
	return nil
}

func (c *collector) add(name, inSkill string) error {
	entry, err := c.folder.Stat(name)
	switch {
	case err != nil:
		return err
	case entry.Mode&fs.ModeSymlink != 0:
		if name, entry, err = resolveFile(c.folder, name); err != nil {
			return fault.New("%s is a link, and %w", inSkill, err).Hint("remove the link, or put the file itself there if it is meant to be shared")
		}
	case entry.Mode&fs.ModeIrregular != 0:
		return fmt.Errorf("%s is a git submodule, whose files are not in the source", inSkill)
	case !entry.Mode.IsRegular():
		return fmt.Errorf("%s is not a regular file", inSkill)
	}
	if len(c.tree.Files) == MaxFiles {
		return fmt.Errorf("the skill has more than the limit of %d files", MaxFiles)
	}
	// Declared sizes give a quick refusal; reading counts the real ones.
	if c.bytes += entry.Size; entry.Size < 0 || entry.Size > MaxBytes || c.bytes > MaxBytes {
		return tooLarge(inSkill)
	}
	folder := c.folder
	c.tree.Files = append(c.tree.Files, File{
		Path:       inSkill,
		Executable: entry.Mode&0o100 != 0,
		Origin:     name,
		Open:       func() (io.ReadCloser, error) { return folder.Open(name) },
	})
	return nil
}

func tooLarge(path string) error {
	return fmt.Errorf("%s takes the skill past the limit of %d MiB", path, MaxBytes>>20)
}

// readLinked returns a small file of a folder, which may be a link.
func readLinked(folder Folder, name string) ([]byte, error) {
	target := name
	entry, err := folder.Stat(name)
	if err != nil {
		return nil, err
	}
	if !entry.Mode.IsRegular() {
		if target, _, err = resolveFile(folder, name); err != nil {
			return nil, fmt.Errorf("%s is a link, and %w", path.Base(name), err)
		}
	}
	return readAll(path.Base(name), func() (io.ReadCloser, error) { return folder.Open(target) }, MaxDocumentBytes)
}
