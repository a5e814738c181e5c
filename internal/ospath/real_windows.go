package ospath

import (
	"strings"

	"golang.org/x/sys/windows"
)

// askSystem opens path, and asks Windows what it has opened. Some virtual
// drives cannot say.
func askSystem(path string) (stored string, ok bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return "", false
	}
	// A handle with no access is in nobody's way. The flag lets it be a folder's.
	handle, err := windows.CreateFile(name, 0, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", false
	}
	defer windows.Close(handle)

	var buffer [windows.MAX_LONG_PATH]uint16
	length, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], uint32(len(buffer)), 0)
	if err != nil || int(length) >= len(buffer) {
		return "", false
	}
	stored = windows.UTF16ToString(buffer[:length])
	if share, ok := strings.CutPrefix(stored, `\\?\UNC\`); ok {
		return `\\` + share, true
	}
	return strings.TrimPrefix(stored, `\\?\`), true
}
