//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	if err := Write(path, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	err := Stream(path, 0o666, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return syscall.ENOSPC
	})
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, syscall.ENOSPC) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, data, entries)
	}
}

func TestTheUmaskAppliesUnlessTheFileHasThePermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "file")
	for _, want := range []fs.FileMode{0o640, 0o666} {
		if err := Write(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("want %v, got %v, %v", want, info, err)
		}
		if err := os.Chmod(path, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
