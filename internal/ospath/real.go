package ospath

import "path/filepath"

// Real returns the one spelling of something that exists at an absolute path,
// so that two results can be compared as text. Use it in place of
// [filepath.EvalSymlinks], which on Windows cannot pass through a junction, and
// on macOS keeps whichever letter case and Unicode form it was given.
func Real(path string) (string, error) {
	if stored, ok := askSystem(path); ok {
		return stored, nil
	}
	return filepath.EvalSymlinks(path)
}
