package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// WriteFiles writes files, named by slash-separated paths, under dir.
func WriteFiles(t T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(content), 0o666))
	}
}

// Contents describes the bytes of each file under dir, by slash-separated path.
// Two folders hold the same files if their Contents are equal.
func Contents(t T, dir string) map[string]string {
	t.Helper()
	return describeTree(t, dir, func(content string, _ fs.FileInfo) string { return content })
}

// Snapshot is [Contents] with modes and modification times too, so that two
// snapshots of a folder differ even if a file was rewritten as it was.
func Snapshot(t T, dir string) map[string]string {
	t.Helper()
	return describeTree(t, dir, func(content string, info fs.FileInfo) string {
		if info.IsDir() {
			return "folder"
		}
		return fmt.Sprintf("%s %s %s", content, info.Mode(), info.ModTime().Format(time.RFC3339Nano))
	})
}

// describeTree leaves out the entries that describe has no words for.
func describeTree(t T, dir string, describe func(content string, info fs.FileInfo) string) map[string]string {
	t.Helper()
	root, tree := os.DirFS(dir), map[string]string{}
	check(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		check(t, err)
		var content string
		switch {
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(root, path)
			check(t, err)
			content = "link to " + target
		case entry.Type().IsRegular():
			data, err := fs.ReadFile(root, path)
			check(t, err)
			content = fmt.Sprintf("%d bytes, sha256:%x", len(data), sha256.Sum256(data))
		}
		if description := describe(content, info); description != "" {
			tree[path] = description
		}
		return nil
	}))
	return tree
}
