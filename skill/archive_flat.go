package skill

import (
	"archive/zip"
	"io"
)

// WriteFlatArchive is WriteArchive with SKILL.md at the root of the zip, as
// the archives of a /.well-known/agent-skills index must have it.
func WriteFlatArchive(w io.Writer, tree *Tree) error {
	archive := archiveWriter{Writer: zip.NewWriter(w)}
	for _, file := range tree.Files {
		if err := archive.add(file.Path, file); err != nil {
			return err
		}
	}
	return archive.Close()
}
