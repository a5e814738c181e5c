package source

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/skill"
)

// A snapshot is one skill in the cache, as a .skill archive, for the sources
// that do not come as a single download. It is filed under its pin rather than
// its content hash, so that a lock cannot credit one source with what another
// served.
const snapshots = "snapshots"

func snapshotKey(pin lockfile.Entry) string {
	if pin.Git != "" {
		return strings.Join([]string{pin.Git, pin.Commit, pin.Path}, "\n")
	}
	return strings.Join([]string{pin.Index, pin.Path, pin.Content}, "\n")
}

func (f *Fetcher) snapshotPath(pin lockfile.Entry) string {
	return f.Cache.Path(snapshots, snapshotKey(pin))
}

func (f *Fetcher) hasSnapshot(pin lockfile.Entry) bool {
	_, err := os.Stat(f.snapshotPath(pin))
	return err == nil
}

// snapshot puts a skill in the cache.
func (f *Fetcher) snapshot(fetched *Fetched) error {
	folder := fetched.Tree.Folder
	if skill.ValidatePath(folder) != nil || skill.IsLitter(folder) {
		folder = "skill"
	}
	_, err := f.Cache.Stream(snapshots, snapshotKey(fetched.Pin), func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		return cmp.Or(skill.WriteArchive(buffered, folder, fetched.Tree), buffered.Flush())
	})
	return err
}

// Forget makes Restore replace the snapshot of an entry, and reports whether
// there is one. If what Restore gave does not match the lock, the cache may be
// to blame. The file stays until then, since other commands may be using it.
func (f *Fetcher) Forget(entry lockfile.Entry) bool {
	f.forgotten.Store(snapshotKey(entry), true)
	return f.hasSnapshot(entry)
}
