//go:build unix

package txn

import (
	"errors"
	"path/filepath"
	"syscall"
)

const removesOpenFiles = true

// sameDisk reports whether a rename can move a file between two folders.
func sameDisk(a, b string) bool {
	var statA, statB syscall.Stat_t
	if syscall.Stat(a, &statA) != nil || syscall.Stat(b, &statB) != nil || statA.Dev != statB.Dev {
		return false
	}
	// Two bind mounts can share a device. Linux says so before it looks for
	// the file, so renaming one that is not there tells them apart.
	const absent = ".skillpm-no-such-file"
	return !errors.Is(syscall.Rename(filepath.Join(a, absent), filepath.Join(b, absent)), syscall.EXDEV)
}
