package ospath

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// stored makes the folder Notes/회의, and returns the real path of what holds it.
func stored(t *testing.T) (dir string) {
	t.Helper()
	dir, err := Real(t.TempDir())
	if err = errors.Join(err, os.MkdirAll(filepath.Join(dir, "Notes", "회의"), 0o777)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRealGivesOneSpelling(t *testing.T) {
	dir := stored(t)
	want := filepath.Join(dir, "Notes", "회의")
	for _, spelling := range []string{"Notes/회의", "NOTES/회의", "Notes/\u1112\u116c\u110b\u1174"} {
		path := filepath.Join(dir, spelling)
		_, absent := os.Stat(path) // it depends on the disk
		if got, err := Real(path); absent == nil && got != want || absent != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Real(%+q) = %+q, %v", path, got, err)
		}
	}
}

func TestRealFollowsALinkToAFolder(t *testing.T) {
	dir := stored(t)
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "Notes")
	if runtime.GOOS == "windows" { // anyone may make a junction, so installers do
		output, _ := exec.Command("cmd", "/c", "mklink", "/J", link, target).CombinedOutput()
		if _, err := os.Lstat(link); err != nil { // as on FAT, or under Wine
			t.Skipf("no junctions here: %s", output)
		}
	} else if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{link: target, filepath.Join(link, "회의"): filepath.Join(target, "회의")} {
		if got, err := Real(path); got != want {
			t.Errorf("Real(%q) = %q, %v; want %q", path, got, err, want)
		}
	}
}
