// Package cache keeps what was downloaded, so that a restore needs no network.
//
// Each entry is one file, put in place by a rename, so any number of commands
// share the cache without a lock. Nothing is flushed to disk and nothing is
// believed: a reader checks an entry against a digest or a content hash, and
// fetches it again if it is damaged.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
)

// Cache is a folder of entries, each named by a kind and a key.
type Cache struct {
	Dir string
}

// Open returns the user's cache. It touches no file.
func Open() (*Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("no cache folder: %w", err)
	}
	return &Cache{Dir: filepath.Join(dir, "skillpm")}, nil
}

// Path returns the file of an entry. A key may be any text.
func (c *Cache) Path(kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.Dir, kind, hex.EncodeToString(sum[:]))
}

// Read returns an entry's bytes, or an error that is fs.ErrNotExist.
func (c *Cache) Read(kind, key string) ([]byte, error) {
	return robustio.ReadFile(c.Path(kind, key))
}

// Write stores data as an entry.
func (c *Cache) Write(kind, key string, data []byte) error {
	_, err := c.Stream(kind, key, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	return err
}

// Stream stores what write produces as an entry, unless write fails, and
// returns the entry's path. Skills may be private, so only the user can read it.
func (c *Cache) Stream(kind, key string, write func(io.Writer) error) (string, error) {
	path := c.Path(kind, key)
	return path, atomicfile.Stream(path, 0o600, write)
}

// Blob returns the path of a file whose bytes have the given digest
// ("sha256:HEX"), calling fetch if the cache has none or a damaged one.
//
// Blobs are kept apart by origin, the repository or URL that served them.
// Otherwise a lock could credit an allowed source with another's bytes.
func (c *Cache) Blob(origin, digest string, limit int64, fetch func() (io.ReadCloser, error)) (string, error) {
	key := origin + "@" + digest
	path := c.Path("blobs", key)
	if got, err := DigestFile(path); err == nil && got == digest {
		return path, nil
	}
	body, err := fetch()
	if err != nil {
		return "", err
	}
	defer body.Close()
	return c.Stream("blobs", key, func(w io.Writer) error {
		got, err := Copy(w, body, limit)
		if err == nil && got != digest {
			err = fault.Refuse("%s sent bytes with the digest %s, not %s", origin, got, digest)
		}
		return err
	})
}

// Copy copies at most limit bytes from r to w and returns their digest.
func Copy(w io.Writer, r io.Reader, limit int64) (string, error) {
	return DigestOf(func(hash io.Writer) error {
		n, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, limit+1))
		if err == nil && n > limit {
			return fmt.Errorf("it is larger than the limit of %d bytes", limit)
		}
		return err
	})
}

// DigestOf returns the digest of what write produces.
func DigestOf(write func(io.Writer) error) (string, error) {
	hash := sha256.New()
	err := write(hash)
	return "sha256:" + hex.EncodeToString(hash.Sum(nil)), err
}

// DigestFile returns the digest of the file at path.
func DigestFile(path string) (string, error) {
	f, err := atomicfile.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	return Copy(io.Discard, f, info.Size())
}

// TempDir makes a folder for one command's scratch work, on the cache's disk.
// The caller removes it. One that a crash leaves goes here, a day later.
func (c *Cache) TempDir() (string, error) {
	parent := filepath.Join(c.Dir, "tmp")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	others, _ := os.ReadDir(parent)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, other.Name()))
		}
	}
	return os.MkdirTemp(parent, "")
}

// Clean empties the cache and returns how many bytes that freed.
func (c *Cache) Clean() (int64, error) {
	var size int64
	err := filepath.WalkDir(c.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	return size, os.RemoveAll(c.Dir)
}
