package skill

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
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

// List implements Folder.
func (d Dir) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(d.path(dir))
	entries := make([]Entry, len(found))
	for i, entry := range found {
		entries[i] = Entry{Name: entry.Name(), Mode: entry.Type()}
	}
	return entries, err
}

// Stat implements Folder.
func (d Dir) Stat(name string) (Entry, error) {
	info, err := os.Lstat(d.path(name))
	if err != nil {
		return Entry{}, err
	}
	return Entry{Name: info.Name(), Mode: info.Mode(), Size: info.Size()}, nil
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

// Index is a Folder made from a list of paths, as an archive or a git commit
// provides. The zero value is empty.
type Index struct {
	nodes map[string]*node
}

type node struct {
	Entry
	children []Entry
	open     func() (io.ReadCloser, error)
}

// Add puts a file or a link in the index, with the folders above it. For a
// link, open gives its target.
func (x *Index) Add(name string, mode fs.FileMode, size int64, open func() (io.ReadCloser, error)) error {
	if name == "" || path.Clean("/" + name)[1:] != name {
		return fmt.Errorf("the path %q leaves its folder", name)
	}
	if strings.Count(name, "/") > 4*MaxDepth {
		return fmt.Errorf("%.60q is nested deeper than the limit of %d folders", name, 4*MaxDepth)
	}
	if x.nodes == nil {
		x.nodes = map[string]*node{".": {Entry: Entry{Name: ".", Mode: fs.ModeDir}}}
	}
	return x.insert(name, &node{Entry: Entry{path.Base(name), mode, size}, open: open})
}

func (x *Index) insert(name string, n *node) error {
	dir := path.Dir(name)
	if x.nodes[dir] == nil {
		if err := x.insert(dir, &node{Entry: Entry{Name: path.Base(dir), Mode: fs.ModeDir}}); err != nil {
			return err
		}
	}
	parent := x.nodes[dir]
	if !parent.Mode.IsDir() {
		return fmt.Errorf("%q is both a file and a folder", dir)
	}
	if x.nodes[name] != nil {
		return fmt.Errorf("%q is there twice", name)
	}
	x.nodes[name] = n
	parent.children = append(parent.children, n.Entry)
	return nil
}

func (x *Index) find(name string) (*node, error) {
	if n := x.nodes[name]; n != nil {
		return n, nil
	}
	if name == "." {
		return &node{Entry: Entry{Name: ".", Mode: fs.ModeDir}}, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// List implements Folder.
func (x *Index) List(dir string) ([]Entry, error) {
	n, err := x.find(dir)
	if err != nil {
		return nil, err
	}
	return n.children, nil
}

// Stat implements Folder.
func (x *Index) Stat(name string) (Entry, error) {
	n, err := x.find(name)
	if err != nil {
		return Entry{}, err
	}
	return n.Entry, nil
}

// Open implements Folder.
func (x *Index) Open(name string) (io.ReadCloser, error) {
	n, err := x.find(name)
	if err != nil {
		return nil, err
	}
	if n.open == nil {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	return n.open()
}

// ReadLink implements Folder.
func (x *Index) ReadLink(name string) (string, error) {
	target, err := readAll(name, func() (io.ReadCloser, error) { return x.Open(name) }, 4096)
	return string(target), err
}

// readAll returns the bytes of a file that must be at most limit long.
func readAll(name string, open func() (io.ReadCloser, error), limit int64) ([]byte, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := []byte{}
	err = eachChunk(io.LimitReader(r, limit+1), func(chunk []byte) error {
		data = append(data, chunk...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", name, limit)
	}
	return data, nil
}
