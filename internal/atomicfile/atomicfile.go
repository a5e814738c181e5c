// Package atomicfile replaces a file so that a reader, or a crash, sees the
// old bytes or the new and never a part.
//
// The umask applies to the permissions given, unless the file has them already.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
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
	draft := filepath.Join(dir, ".tmp-"+strconv.FormatUint(rand.Uint64(), 36))
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o777); err == nil {
			f, err = os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		}
	}
	if err != nil {
		return err
	}
	// A crash before the rename leaves only a file that nothing reads.
	err = fill(f)
	if old, statErr := os.Lstat(path); err == nil && statErr == nil && old.Mode() == perm {
		err = f.Chmod(perm)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = land(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
