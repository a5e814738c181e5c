package skill

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
)

// reading is the one pass over a tree's bytes. It hashes each file, notes what
// the file can do, and copies it if there is somewhere to copy it to.
type reading struct {
	*Package
	dest string
	made map[string]bool // folders under dest
}

func (r *reading) readFile(file File) (err error) {
	in, err := file.Open()
	if err != nil {
		return err
	}
	defer in.Close()

	var out io.WriteCloser
	var started, isText, suspect bool
	hash := sha256.New()
	err = eachChunk(in, func(chunk []byte) (err error) {
		if r.Size += int64(len(chunk)); r.Size > MaxBytes {
			return errTooLarge
		}
		if !started {
			started, isText = true, IsText(file.Path, chunk)
			if file.Path == DocumentFile && len(chunk) < chunkSize {
				r.document = bytes.Clone(chunk)
			}
			if out, err = r.start(file, chunk); err != nil {
				return err
			}
		}
		hash.Write(chunk)
		suspect = suspect || isText && mayHideText(chunk)
		if out != nil && len(chunk) > 0 {
			_, err = out.Write(chunk)
		}
		return err
	})
	if out != nil {
		err = errors.Join(err, out.Close())
	}
	if errors.Is(err, errTooLarge) {
		return tooLarge(file.Path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	r.Sums[file.Path] = hex.EncodeToString(hash.Sum(nil))
	if suspect {
		return r.noteHiddenText(file)
	}
	return nil
}

var errTooLarge = errors.New("too large")

// start judges a file by its first chunk, and creates its copy.
func (r *reading) start(file File, head []byte) (io.WriteCloser, error) {
	if len(head) < 1024 && bytes.HasPrefix(head, []byte("version https://git-lfs.github.com/spec/")) {
		return nil, fault.New("it is a Git LFS pointer, not the file").
			Hint("clone the repository with git-lfs, and install from the clone")
	}
	perm := fs.FileMode(0o666)
	if isExecutable(file, head) {
		perm = 0o777
		r.Executables = append(r.Executables, file.Path)
	}
	if hasScriptExtension(file.Path) || isProgram(head) && !isDocument(file.Path) {
		r.Uses = append(r.Uses, Use{Capability: Scripts, File: file.Path})
	}
	if r.dest == "" {
		return nil, nil
	}
	if err := r.makeFolder(path.Dir(file.Path)); err != nil {
		return nil, err
	}
	return createFile(filepath.Join(r.dest, filepath.FromSlash(file.Path)), perm)
}

func (r *reading) makeFolder(dir string) error {
	if r.made[dir] {
		return nil
	}
	if dir != "." {
		if err := r.makeFolder(path.Dir(dir)); err != nil {
			return err
		}
	}
	r.made[dir] = true
	return os.Mkdir(filepath.Join(r.dest, filepath.FromSlash(dir)), 0o777)
}

func isExecutable(file File, head []byte) bool {
	return file.Executable || bytes.HasPrefix(head, []byte("#!"))
}

// isProgram knows a script, and a Linux or macOS binary, by its first bytes. The
// mode cannot count: Windows has none, and the content hash does not cover it.
func isProgram(head []byte) bool {
	return slices.ContainsFunc([]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(magic string) bool {
		return bytes.HasPrefix(head, []byte(magic))
	})
}
