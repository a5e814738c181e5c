//go:build !unix

package txn

import (
	"path/filepath"
	"strings"
)

const removesOpenFiles = false

// sameDisk reports whether a rename can move a file between two folders.
func sameDisk(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}
