package skill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

const plainDocument = "---\nname: notes\ndescription: Takes notes.\n---\nBody.\n"

// files maps paths to contents. Content that starts with "-> " makes a link.
type files map[string]string

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatal(...any)
}

func succeed(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, subject string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: want an error with %q, got %.300v", subject, want, err)
	}
}

func (f files) each(visit func(name string, mode fs.FileMode, content string)) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if target, isLink := strings.CutPrefix(f[name], "-> "); isLink {
			visit(name, fs.ModeSymlink|0o777, target)
		} else {
			visit(name, 0o644, f[name])
		}
	}
}

func (f files) index(t failer) *Index {
	index := &Index{}
	f.each(func(name string, mode fs.FileMode, content string) {
		succeed(t, index.Add(name, mode, 0, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }))
	})
	return index
}

func (f files) tree(t failer) *Tree {
	tree, err := Collect(f.index(t), ".", Rules{})
	succeed(t, err)
	return tree
}

// inspect adds a SKILL.md if there is none.
func (f files) inspect(t failer) *Package {
	whole := files{DocumentFile: plainDocument}
	maps.Copy(whole, f)
	p, err := Inspect(whole.tree(t))
	succeed(t, err)
	return p
}

func (f files) zip(t failer) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	f.each(func(name string, mode fs.FileMode, content string) {
		header := &zip.FileHeader{Name: name}
		if header.SetMode(mode); content != "" {
			header.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(header)
		succeed(t, err)
		_, err = io.WriteString(w, content)
		succeed(t, err)
	})
	succeed(t, archive.Close())
	return out.Bytes()
}

func (f files) tarGz(t failer) []byte {
	return tarGz(t, func(archive *tar.Writer) {
		f.each(func(name string, mode fs.FileMode, content string) {
			header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}
			if mode.Type() == fs.ModeSymlink {
				header, content = &tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: content}, ""
			}
			succeed(t, archive.WriteHeader(header))
			_, err := io.WriteString(archive, content)
			succeed(t, err)
		})
	})
}

func tarGz(t failer, fill func(*tar.Writer)) []byte {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	fill(archive)
	_ = archive.Close() // a test may leave the last file short on purpose
	succeed(t, zipped.Close())
	return out.Bytes()
}

func contentsOf(tree *Tree) (files, error) {
	found := files{}
	for _, file := range tree.Files {
		data, err := readAll(file.Path, file.Open, MaxDocumentBytes)
		if err != nil {
			return nil, err
		}
		found[file.Path] = string(data)
	}
	return found, nil
}

func unpack(data []byte) (files, error) {
	archive, err := ReadArchive(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	tree, err := archive.Tree()
	if err != nil {
		return nil, err
	}
	return contentsOf(tree)
}
