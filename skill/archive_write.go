package skill

import (
	"archive/zip"
	"fmt"
	"hash/crc32"
	"io"
	"path"
)

// ArchiveName returns the file name of a package's archive.
func ArchiveName(name, version string) string { return name + "-" + version + ".skill" }

// WriteArchive writes tree as a zip with every file under the folder name.
//
// The same files give the same bytes on any system and with any version of Go:
// entries are sorted, dated 1980-01-01, and stored without compression, whose
// output is not stable.
func WriteArchive(w io.Writer, name string, tree *Tree) error {
	archive := archiveWriter{Writer: zip.NewWriter(w)}
	for _, file := range tree.Files {
		if err := archive.add(path.Join(name, file.Path), file); err != nil {
			return err
		}
	}
	return archive.Close()
}

// WriteFlatArchive is WriteArchive with SKILL.md at the root of the zip, as
// the archives of a /.well-known/agent-skills index must have it.
func WriteFlatArchive(w io.Writer, tree *Tree) error { return WriteArchive(w, ".", tree) }

type archiveWriter struct {
	*zip.Writer
	size int64
}

// add reads a file once if it fits in a chunk, and otherwise twice: a stored
// entry's size and checksum must come before it, or some unzip tools refuse it.
func (a *archiveWriter) add(name string, file File) error {
	header := &zip.FileHeader{
		Name:           name,
		Flags:          1 << 11, // the name is UTF-8
		CreatorVersion: 20,
		ReaderVersion:  20,
		ModifiedDate:   1<<5 | 1, // CreateRaw writes this field and ignores Modified
	}
	written := false
	err := a.read(file, func(chunk []byte) error {
		if a.size += int64(len(chunk)); a.size > MaxBytes {
			return tooLarge(file.Path)
		}
		first := header.CompressedSize64 == 0
		if first {
			if header.SetMode(0o644); isExecutable(file, chunk) {
				header.SetMode(0o755)
			}
		}
		header.CRC32 = crc32.Update(header.CRC32, crc32.IEEETable, chunk)
		header.CompressedSize64 += uint64(len(chunk))
		header.UncompressedSize64 = header.CompressedSize64
		if written = first && len(chunk) < chunkSize; !written {
			return nil
		}
		entry, err := a.CreateRaw(header)
		if err == nil {
			_, err = entry.Write(chunk)
		}
		return err
	})
	if err != nil || written {
		return err
	}
	return a.copy(header, file)
}

func (a *archiveWriter) copy(header *zip.FileHeader, file File) error {
	entry, err := a.CreateRaw(header)
	if err != nil {
		return err
	}
	var checksum uint32
	err = a.read(file, func(chunk []byte) error {
		checksum = crc32.Update(checksum, crc32.IEEETable, chunk)
		_, err := entry.Write(chunk)
		return err
	})
	if err == nil && checksum != header.CRC32 {
		return fmt.Errorf("%s changed while it was being read", file.Path)
	}
	return err
}

func (a *archiveWriter) read(file File, use func(chunk []byte) error) error {
	in, err := file.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	return eachChunk(in, use)
}
