package pkgmgr

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
)

// An occupant is whatever is on disk where an item goes.
type occupant struct {
	fingerprint string // as the transaction sees it; "" if there is nothing
	// These describe what an agent would read, which for a link is its target.
	path    string
	content string
	files   skill.Sums // of a folder
}

func (o occupant) isLink() bool { return strings.HasPrefix(o.fingerprint, txn.LinkPrefix) }

// tree returns a folder's files as the skill of that name, or nil if they are not one.
func (o occupant) tree(name string) *skill.Tree {
	if o.files == nil {
		return nil
	}
	tree, _ := skill.Collect(skill.Dir(o.path), ".", skill.Rules{Packed: true})
	if tree != nil {
		tree.Folder = name
	}
	return tree
}

// look hashes what is at name. It reads every byte rather than trusting sizes
// and times: that is quick enough, and no edit can slip past it.
func (w *workspace) look(name string) (found occupant, err error) {
	if found.path, err = w.scope.Path(name); err != nil {
		return found, err
	}
	info, err := os.Lstat(found.path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		if found.fingerprint, err = txn.Fingerprint(found.path); err != nil {
			return found, err
		}
		// A link that leads out of the project is not read.
		if found.path, err = w.scope.Follow(name); err != nil {
			return occupant{fingerprint: found.fingerprint, content: found.fingerprint}, nil //nolint:nilerr // it is simply in the way
		}
		if info, err = os.Stat(found.path); errors.Is(err, fs.ErrNotExist) {
			return found, nil
		}
	}
	switch {
	case err != nil:
	case info.IsDir():
		found.files, err = skill.Scan(found.path)
		found.content = found.files.Content()
	default:
		found.content, err = txn.Fingerprint(found.path)
	}
	if found.fingerprint == "" {
		found.fingerprint = found.content
	}
	return found, err
}

// isWithLF reports whether the occupant is the given content, but for CRLF in
// place of LF. That is git's doing, or an editor's, and holds nobody's work.
func (o occupant) isWithLF(content string, files skill.Sums) bool {
	if o.files == nil {
		sum, err := skill.SumWithLF(o.path)
		return err == nil && sum == content
	}
	converted := maps.Clone(o.files)
	for _, name := range o.files.Differences(files) {
		if _, present := o.files[name]; present {
			converted[name], _ = skill.SumWithLF(filepath.Join(o.path, filepath.FromSlash(name)))
		}
	}
	return converted.Content() == content
}
