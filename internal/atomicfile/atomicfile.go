// Package atomicfile replaces a file so that a reader, or a crash, sees the
// old bytes or the new and never a part.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path with data and flushes it to disk first. It is for what
// cannot be fetched again.
func Write(path string, data []byte, perm fs.FileMode) error {
	return replace(path, perm, func(f *os.File) error {
		if _, err := f.Write(data); err != nil {
			return err
		}
		return f.Sync()
	})
}

// Stream replaces path with what write produces, without flushing. If write
// fails, path is left as it was.
func Stream(path string, perm fs.FileMode, write func(io.Writer) error) error {
	return replace(path, perm, func(f *os.File) error { return write(f) })
}

func replace(path string, perm fs.FileMode, fill func(*os.File) error) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, ".tmp-*")
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o777); err == nil {
			f, err = os.CreateTemp(dir, ".tmp-*")
		}
	}
	if err != nil {
		return err
	}
	// A crash before the rename leaves only a file that nothing reads.
	err = errors.Join(fill(f), f.Chmod(perm), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
