package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableANSI asks the console to interpret escape sequences, which it does only
// on request, and reports whether it will.
func enableANSI(file *os.File) bool {
	console := windows.Handle(file.Fd())
	var mode uint32
	if windows.GetConsoleMode(console, &mode) != nil {
		return false
	}
	return windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
