package txn

import (
	"errors"
	"io/fs"
	"os"

	"github.com/skillpm/skillpm/skill"
)

// LinkPrefix starts the fingerprint of a link.
const LinkPrefix = "link:"

// Fingerprint identifies what is at path: a folder's content hash, a file's
// sum, a link's target, or "" if there is nothing.
func Fingerprint(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case info.IsDir():
		sums, err := skill.Scan(path)
		return sums.Content(), err
	case info.Mode().IsRegular():
		return skill.SumFile(path)
	}
	target, err := os.Readlink(path)
	return LinkPrefix + target, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
