//go:build unix

package skill

import (
	"io/fs"
	"os"
	"syscall"
)

// O_NONBLOCK means nothing for a regular file, but without it package os sets
// and clears the flag itself: four system calls a file. It also keeps a file
// that has turned into a pipe from hanging the command.

func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

func createFile(path string, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
}
