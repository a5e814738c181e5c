package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/skill"
)

func (f *Fetcher) get(ctx context.Context, address string) (io.ReadCloser, error) {
	if f.Offline {
		return nil, offline(address)
	}
	response, err := web.Get(ctx, f.HTTP, address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return response.Body, nil
}

// download returns a file in the cache with the bytes at a URL, and their
// digest. If a digest is given, they must have it.
func (f *Fetcher) download(ctx context.Context, address, digest string) (file, found string, err error) {
	fetch := func() (io.ReadCloser, error) { return f.get(ctx, address) }
	if digest == "" {
		// The cache files a blob under its digest, which is known only at the end.
		if file, digest, err = f.spool(ctx, address, skill.MaxArchiveBytes); err != nil {
			return "", "", err
		}
		fetch = func() (io.ReadCloser, error) { return atomicfile.Open(file) }
	}
	cached, err := f.Cache.Blob(address, digest, skill.MaxArchiveBytes, fetch)
	return cached, digest, err
}

// spool downloads a URL to a file that lasts until the Fetcher is closed.
func (f *Fetcher) spool(ctx context.Context, address string, limit int64) (file, digest string, err error) {
	body, err := f.get(ctx, address)
	if err != nil {
		return "", "", err
	}
	defer body.Close()
	dir, err := f.tempDir()
	if err != nil {
		return "", "", err
	}
	out, err := os.Create(filepath.Join(dir, "download"))
	if err != nil {
		return "", "", err
	}
	defer out.Close()
	if digest, err = cache.Copy(out, body, limit); err != nil {
		return "", "", fmt.Errorf("%s: %w", address, web.Cause(err))
	}
	return out.Name(), digest, out.Close()
}

// openDownload opens the archive, or the lone SKILL.md, at a URL.
func (f *Fetcher) openDownload(ctx context.Context, address, digest string) (*folderSource, error) {
	file, digest, err := f.download(ctx, address, digest)
	if err != nil {
		return nil, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	var source *folderSource
	if isArchiveName(parsed.Path) || hasArchiveMagic(file) {
		source, err = f.openArchive(file, path.Base(parsed.Path))
	} else {
		index := &skill.Index{}
		err = index.Add(skill.DocumentFile, 0o644, 0, opener(file))
		source = &folderSource{folder: index, name: path.Base(path.Dir(parsed.Path))}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	source.pin = lockfile.Entry{URL: address, Digest: digest}
	return source, nil
}

func opener(file string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return atomicfile.Open(file) }
}

func hasArchiveMagic(file string) bool {
	f, err := atomicfile.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, 4)
	_, _ = io.ReadFull(f, magic)
	return bytes.HasPrefix(magic, []byte("PK\x03\x04")) || bytes.HasPrefix(magic, []byte{0x1f, 0x8b})
}
