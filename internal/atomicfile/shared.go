package atomicfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// On Windows a file's readers and whoever replaces it are in each other's way.

// Open is os.Open for a file that another process may be replacing. Windows
// refuses to open it until that rename is over.
func Open(path string) (*os.File, error) {
	const sharingViolation = syscall.Errno(32)
	for pause := time.Millisecond; ; pause *= 2 {
		f, err := os.Open(path)
		if runtime.GOOS != "windows" || !errors.Is(err, sharingViolation) || pause > 2*time.Second {
			return f, err
		}
		time.Sleep(pause)
	}
}

// land renames draft to path. Windows cannot while path is open, but there is
// no need to wait for that if another process has just written the same bytes.
func land(draft, path string) error {
	if os.Rename(draft, path) == nil {
		return nil
	}
	if present := sum(path); present != nil && bytes.Equal(present, sum(draft)) {
		return os.Remove(draft)
	}
	return robustio.Rename(draft, path)
}

// sum returns nil for a file that cannot be read.
func sum(path string) []byte {
	f, err := Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
