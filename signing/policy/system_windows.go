package policy

import "golang.org/x/sys/windows"

// systemConfigDir asks Windows, since a user can set %ProgramData%.
func systemConfigDir() (string, error) {
	return windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
}
