package skill

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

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
