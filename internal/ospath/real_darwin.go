package ospath

import (
	"bytes"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

// askSystem opens path, and asks macOS how the disk spells it.
func askSystem(path string) (stored string, ok bool) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", false
	}
	file, err := syscall.Open(path, syscall.O_EVTONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer syscall.Close(file)

	var buffer [1024]byte // MAXPATHLEN, which F_GETPATH requires
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(file), syscall.F_GETPATH, uintptr(unsafe.Pointer(&buffer[0]))); errno != 0 {
		return "", false
	}
	name, _, _ := bytes.Cut(buffer[:], []byte{0})
	// For a file with hard links, the answer may be any one of them.
	return string(name), strings.EqualFold(string(norm.NFC.Bytes(name)), norm.NFC.String(path))
}
