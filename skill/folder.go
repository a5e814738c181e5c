package skill

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Folder is somewhere that skills are stored. Names are slash-separated and
// relative to its root, which is ".". No method follows a link.
type Folder interface {
	// List returns the entries of dir, with at least their names and types.
	List(dir string) ([]Entry, error)
	// Stat returns one entry in full.
	Stat(name string) (Entry, error)
	// Open returns the bytes of a regular file.
	Open(name string) (io.ReadCloser, error)
	// ReadLink returns the target of a link.
	ReadLink(name string) (string, error)
}

// Entry describes one thing in a Folder.
type Entry struct {
	Name string
	Mode fs.FileMode // fs.ModeIrregular marks a git submodule
	Size int64       // as declared, and 0 if not known
}

// Dir is a directory on disk, as a Folder.
type Dir string

func (d Dir) path(name string) string {
	return filepath.Join(string(d), filepath.FromSlash(name))
}

// onDisk calls a Windows junction a link, where package os calls it irregular.
func onDisk(mode fs.FileMode) fs.FileMode {
	if mode&fs.ModeIrregular != 0 {
		return fs.ModeSymlink
	}
	return mode
}

// List implements Folder.
func (d Dir) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(d.path(dir))
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{Name: entry.Name(), Mode: onDisk(entry.Type())}
	}
	return entries, err
}

// Stat implements Folder.
func (d Dir) Stat(name string) (Entry, error) {
	info, err := os.Lstat(d.path(name))
	if err != nil {
		return Entry{}, err
	}
	return Entry{Name: info.Name(), Mode: onDisk(info.Mode()), Size: info.Size()}, nil
}

// Open implements Folder.
func (d Dir) Open(name string) (io.ReadCloser, error) {
	return openFile(d.path(name))
}

// ReadLink implements Folder. An absolute target is made relative, so that one
// inside the directory counts as inside.
func (d Dir) ReadLink(name string) (string, error) {
	target, err := os.Readlink(d.path(name))
	if relative, err := filepath.Rel(filepath.Dir(d.path(name)), target); err == nil && filepath.IsAbs(target) {
		target = relative
	}
	return filepath.ToSlash(target), err
}
