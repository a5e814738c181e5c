//go:build !unix

package skill

import (
	"io"
	"io/fs"
	"os"
)

func openFile(path string) (io.ReadCloser, error) { return os.Open(path) }

func createFile(path string, perm fs.FileMode) (io.WriteCloser, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}
