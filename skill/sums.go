package skill

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"path"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Sums maps each path of a skill to the SHA-256 of its bytes, in hex.
type Sums map[string]string

// Sum returns the SHA-256 of data, as Sums holds it.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Content returns the content hash: the h1 hash of Go's dirhash package, made
// from sums already known so that no file is read twice.
func (s Sums) Content() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		hash.Write([]byte(s[name] + "  " + name + "\n"))
	}
	return "h1:" + base64.StdEncoding.EncodeToString(hash.Sum(nil))
}

// Differences returns the paths, in order, that are not the same in both.
func (s Sums) Differences(other Sums) []string {
	var paths []string
	for name, sum := range s {
		if other[name] != sum {
			paths = append(paths, name)
		}
	}
	for name := range other {
		if _, ok := s[name]; !ok {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// Scan returns the sums of everything but litter in an installed skill. Unlike
// Collect it refuses nothing and leaves nothing else out, since whatever is
// there may be the user's. A link gets a sum that no file can have.
func Scan(dir string) (Sums, error) {
	sums := Sums{}
	return sums, sums.scan(Dir(dir), ".")
}

func (s Sums) scan(folder Dir, dir string) error {
	entries, err := folder.List(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		key := norm.NFC.String(name)
		for s[key] != "" { // two spellings of one name are two files
			key += "*"
		}
		switch {
		case IsLitter(entry.Name):
		case entry.Mode.IsDir():
			err = s.scan(folder, name)
		case entry.Mode.IsRegular():
			s[key], err = SumFile(folder.path(name))
		default:
			s[key] = "not a file"
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SumFile returns the SHA-256 of the regular file at path.
func SumFile(path string) (string, error) {
	f, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	err = eachChunk(f, func(chunk []byte) error {
		hash.Write(chunk)
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil)), err
}

// SumWithLF returns the sum that the file at path would have with LF for each
// CRLF, which undoes what git's autocrlf does.
func SumWithLF(path string) (string, error) {
	f, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	var held []byte // a CR that ended the last chunk
	err = eachChunk(f, func(chunk []byte) error {
		text, endsInCR := bytes.CutSuffix(append(held, chunk...), []byte("\r"))
		hash.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		if held = nil; endsInCR {
			held = []byte("\r")
		}
		return nil
	})
	hash.Write(held)
	return hex.EncodeToString(hash.Sum(nil)), err
}
