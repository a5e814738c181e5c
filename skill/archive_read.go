package skill

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/atomicfile"
)

// Limits on one archive, which may hold many skills.
const (
	MaxArchiveBytes   = 256 << 20 // as stored; for a tar.gz, also as unpacked
	MaxArchiveEntries = 50_000    // with the folders that their names imply
	maxArchiveNames   = 8 << 20
)

// Archive is a zip or tar.gz file, as a Folder.
type Archive struct {
	Index
	entries int
	names   int        // their bytes
	files   []*os.File // to close
	spool   string     // to remove
}

// OpenArchive opens the zip or tar.gz file at path. It takes what other tools
// write: compression, backslashes, __MACOSX, files at the root.
func OpenArchive(path string) (*Archive, error) {
	f, err := atomicfile.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	var archive *Archive
	if err == nil {
		archive, err = ReadArchive(f, info.Size())
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	archive.files = append(archive.files, f)
	return archive, nil
}

// ReadArchive is OpenArchive for bytes that are not in a file of their own.
func ReadArchive(r io.ReaderAt, size int64) (*Archive, error) {
	if size > MaxArchiveBytes {
		return nil, errArchiveTooLarge()
	}
	archive := &Archive{}
	read := archive.readZip
	magic := make([]byte, 2)
	if _, err := r.ReadAt(magic, 0); err == nil && bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		read = archive.readTar
	}
	if err := read(r, size); err != nil {
		return nil, errors.Join(err, archive.Close())
	}
	return archive, nil
}

func errArchiveTooLarge() error {
	return fmt.Errorf("the archive is larger than the limit of %d MiB", MaxArchiveBytes>>20)
}

func errTooManyEntries() error {
	return fmt.Errorf("the archive has more than the limit of %d entries, or of %d MiB in their names", MaxArchiveEntries, maxArchiveNames>>20)
}

// Close releases the archive. Its trees can no longer be read.
func (a *Archive) Close() error {
	var err error
	for _, f := range a.files {
		err = errors.Join(err, f.Close())
	}
	if a.spool != "" {
		err = errors.Join(err, os.Remove(a.spool))
	}
	return err
}

// Tree returns the files of an archive that is one package, either at its root
// or in its only folder.
func (a *Archive) Tree() (*Tree, error) {
	entries, _ := a.List(".")
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return IsLitter(e.Name) })
	root := "."
	if len(entries) == 1 && entries[0].Mode.IsDir() {
		root = entries[0].Name
	}
	return Collect(a, root, Rules{Packed: true})
}

func (a *Archive) add(name string, mode fs.FileMode, size int64, open func() (io.ReadCloser, error)) error {
	a.entries, a.names = a.entries+1, a.names+len(name)
	if max(a.entries, len(a.nodes)) > MaxArchiveEntries || a.names > maxArchiveNames {
		return errTooManyEntries()
	}
	name = entryName(name)
	if mode.IsDir() || strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") {
		return nil
	}
	if len(name) > 1 && name[1] == ':' {
		return fmt.Errorf("the path %q leaves its folder", name)
	}
	return a.Add(name, mode, size, open)
}

func entryName(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
}

func (a *Archive) readZip(r io.ReaderAt, size int64) error {
	// The whole directory is parsed before any entry can be counted, so it is
	// bounded by its bytes.
	bounded := &boundedReader{ReaderAt: r, left: maxArchiveNames}
	reader, err := zip.NewReader(bounded, size)
	switch {
	case bounded.left < 0:
		return errTooManyEntries()
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return fmt.Errorf("it is not a whole zip or tar.gz archive: %w", err)
	}
	bounded.lifted = true
	for _, file := range reader.File {
		if file.Flags&1 != 0 {
			return fmt.Errorf("%s is encrypted", file.Name)
		}
		declared := int64(min(file.UncompressedSize64, MaxBytes+1))
		if err := a.add(file.Name, file.Mode(), declared, file.Open); err != nil {
			return err
		}
	}
	return nil
}

type boundedReader struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (b *boundedReader) ReadAt(p []byte, offset int64) (int, error) {
	if !b.lifted {
		if b.left -= len(p); b.left < 0 {
			return 0, io.ErrShortBuffer
		}
	}
	return b.ReaderAt.ReadAt(p, offset)
}

// readTar unpacks the files end to end into one temporary file, since a tar.gz
// cannot be read out of order.
func (a *Archive) readTar(r io.ReaderAt, size int64) error {
	unzipped, err := gzip.NewReader(io.NewSectionReader(r, 0, size))
	if err != nil {
		return fmt.Errorf("it is not a whole tar.gz archive: %w", err)
	}
	spool, err := os.CreateTemp("", "skillpm-")
	if err != nil {
		return err
	}
	// Where an open file can be removed, not even a crash leaves it behind.
	if a.files = append(a.files, spool); os.Remove(spool.Name()) != nil {
		a.spool = spool.Name()
	}
	var end int64
	buffered := bufio.NewWriter(spool)
	unpacked := &io.LimitedReader{R: unzipped, N: MaxArchiveBytes}
	for reader := tar.NewReader(unpacked); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the last entry. Zeros may pad it, as on a tape.
			if _, err = io.Copy(io.Discard, unpacked); unpacked.N > 0 && (err == nil || errors.Is(err, gzip.ErrHeader)) {
				return buffered.Flush()
			}
		}
		switch {
		case unpacked.N == 0:
			return errArchiveTooLarge()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("it is not a whole tar.gz archive: %w", err)
		case header.Size > MaxBytes:
			return tooLarge(header.Name)
		case header.Size > min(unpacked.N, MaxArchiveBytes-end):
			return errArchiveTooLarge()
		}
		mode, content := header.FileInfo().Mode(), io.Reader(reader)
		switch {
		case header.Typeflag == tar.TypeXGlobalHeader || strings.HasPrefix(path.Base(header.Name), "._"):
			mode = fs.ModeDir // metadata, from git or macOS: counted and passed over
		case header.Typeflag == tar.TypeSymlink:
			content = strings.NewReader(header.Linkname)
		case header.Typeflag == tar.TypeLink:
			up := strings.Repeat("../", strings.Count(entryName(header.Name), "/"))
			mode, content = fs.ModeSymlink, strings.NewReader(up+header.Linkname)
		}
		start := end
		err = eachChunk(content, func(chunk []byte) error {
			end += int64(len(chunk))
			_, err := buffered.Write(chunk)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
		length := end - start
		open := func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(spool, start, length)), nil }
		if err := a.add(header.Name, mode, length, open); err != nil {
			return err
		}
	}
}
