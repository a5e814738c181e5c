package skill

import (
	"bytes"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// Tree is the files of one skill, sorted by path. Its paths obey the rules of
// the format, so they can be written under any folder on any system.
type Tree struct {
	// Folder is the name of the folder that held the skill, if it had one.
	Folder  string
	Files   []File
	LeftOut []Omission
}

// File is one file of a Tree.
type File struct {
	Path string // slash-separated, NFC
	// Executable is what the source says. A file that starts with "#!" is
	// written executable whatever this says.
	Executable bool
	// Origin is the file's name in its Folder, after following links.
	Origin string
	Open   func() (io.ReadCloser, error)
}

// Omission is a file or folder that was left out of a Tree.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (t *Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t.Files, path, func(f File, path string) int {
		return strings.Compare(f.Path, path)
	})
}

// Has reports whether the tree has a file at path.
func (t *Tree) Has(path string) bool {
	_, ok := t.search(path)
	return ok
}

// Open returns the bytes of the file at path.
func (t *Tree) Open(path string) (io.ReadCloser, error) {
	i, ok := t.search(path)
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return t.Files[i].Open()
}

// ReadFile returns a file that is meant to be read whole, and so is no larger
// than MaxDocumentBytes.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	return readAll(path, func() (io.ReadCloser, error) { return t.Open(path) }, MaxDocumentBytes)
}

// With returns a copy of the tree in which the file at path holds data.
func (t *Tree) With(path string, data []byte) *Tree {
	file := File{Path: path, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(data)), nil
	}}
	changed := *t
	changed.Files = slices.Clone(t.Files)
	if i, ok := t.search(path); ok {
		changed.Files[i] = file
	} else {
		changed.Files = slices.Insert(changed.Files, i, file)
	}
	return &changed
}
