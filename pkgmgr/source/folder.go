package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/skill"
)

// folderSource is a source whose files are all at hand.
type folderSource struct {
	folder skill.Folder
	name   string // for a skill at the root that does not name itself
	rules  skill.Rules
	pin    lockfile.Entry
}

// resolve returns the folder that a path leads to.
func (s *folderSource) resolve(under string) (string, error) {
	if under == "" {
		return ".", nil
	}
	dir, entry, err := skill.Resolve(s.folder, under)
	if errors.Is(err, fs.ErrNotExist) { // macOS stores Hangul and accents decomposed
		dir, entry, err = skill.Resolve(s.folder, norm.NFD.String(under))
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && !entry.Mode.IsDir() {
		return "", fmt.Errorf("the source has no folder %s", under)
	}
	if err != nil {
		return "", fmt.Errorf("%s is a link, and %w", under, err)
	}
	return dir, nil
}

func (s *folderSource) find(under string) (root string, dirs []string, err error) {
	if root, err = s.resolve(under); err != nil {
		return "", nil, err
	}
	dirs, err = skill.Find(s.folder, root)
	return root, slices.DeleteFunc(dirs, func(dir string) bool {
		return slices.ContainsFunc(s.rules.Skip, func(skipped string) bool { return isUnder(dir, skipped) })
	}), err
}

func (s *folderSource) Skills(_ context.Context, under string) ([]Listing, error) {
	root, dirs, err := s.find(under)
	if err != nil {
		return nil, err
	}
	installed := s.installedByOwnLock()
	listings := make([]Listing, len(dirs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		group.Go(func() error {
			summary := skill.Peek(s.folder, dir, s.folderName(dir))
			inside := strings.TrimSuffix(strings.TrimPrefix(dir+"/", root+"/"), "/")
			listings[i] = Listing{
				Name:         summary.Name,
				Path:         path.Join(under, inside), // as it was asked for, links and all
				Description:  summary.Description,
				Dependencies: summary.Dependencies,
				PassedOver:   passedOver(inside, installed),
			}
			return nil
		})
	}
	return listings, group.Wait()
}

func (s *folderSource) folderName(dir string) string {
	if dir == "." {
		return norm.NFC.String(s.name)
	}
	return norm.NFC.String(path.Base(dir))
}

// passedOver returns why the skill at dir is probably not one that the source
// offers, or "".
func passedOver(dir string, installed map[string]bool) string {
	for parent := range strings.SplitSeq(path.Dir(dir), "/") {
		if slices.Contains([]string{"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "test-fixtures", "evals"}, parent) {
			return "a test fixture"
		}
	}
	if installed[path.Base(dir)] && strings.HasPrefix(dir, ".") {
		return "installed by the source's own lock"
	}
	return ""
}

// ownLocks are the locks of skillpm and of `npx skills`.
func ownLocks() []string { return []string{lockfile.LockName, "skills-lock.json"} }

// installedByOwnLock returns the names in the source's locks. A lock that does
// not parse only means that nothing is passed over.
func (s *folderSource) installedByOwnLock() map[string]bool {
	names := map[string]bool{}
	if lock, err := lockfile.ParseLock("", s.read(ownLocks()[0])); err == nil {
		for name := range lock.Skills {
			names[name] = true
		}
	}
	var theirs struct{ Skills map[string]struct{} }
	if json.Unmarshal(s.read(ownLocks()[1]), &theirs) == nil {
		for name := range theirs.Skills {
			names[name] = true
		}
	}
	return names
}

func (s *folderSource) read(name string) []byte {
	if entry, err := s.folder.Stat(name); err != nil || !entry.Mode.IsRegular() {
		return nil
	}
	r, err := s.folder.Open(name)
	if err != nil {
		return nil
	}
	defer r.Close()
	data, _ := io.ReadAll(io.LimitReader(r, yamlfile.MaxBytes))
	return data
}

func (s *folderSource) Has(at string) bool {
	dir, err := s.resolve(at)
	return err == nil && skill.IsPackage(s.folder, dir)
}

func (s *folderSource) Prepare(context.Context, string, ...string) error { return nil }

func (s *folderSource) Fetch(_ context.Context, at string) (*Fetched, error) {
	dir, err := s.resolve(at)
	if err != nil {
		return nil, err
	}
	tree, err := skill.Collect(s.folder, dir, s.rules)
	if err != nil {
		return nil, err
	}
	tree.Folder = cmp.Or(tree.Folder, s.folderName("."))
	fetched := &Fetched{Tree: tree, Pin: s.pin}
	if !s.pin.Local {
		fetched.Pin.Path = at
	}
	fetched.Borrows = dir != "." && slices.ContainsFunc(tree.Files, func(file skill.File) bool { return !isUnder(file.Origin, dir) })
	return fetched, nil
}
