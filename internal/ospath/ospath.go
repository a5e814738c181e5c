// Package ospath reads a path as the operating system would.
package ospath

import (
	"os"
	"path/filepath"
)

// Absolute is filepath.Abs for someone working in dir, which is absolute.
func Absolute(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case path != "" && os.IsPathSeparator(path[0]): // on Windows, the root of dir's drive
		return filepath.Join(filepath.VolumeName(dir), path)
	}
	return filepath.Join(dir, path)
}
