package skill

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

const maxLinks = 16

var errOutside = errors.New("it points outside the source")

// Resolve follows the links in name, one element at a time, and returns where
// it leads. It looks at nothing outside the folder, or in .git or .env.
func Resolve(folder Folder, name string) (string, Entry, error) {
	at, links := ".", 0
	for rest := name; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, element)
		if next == ".." || strings.ContainsAny(element, `\:`) {
			return "", Entry{}, errOutside
		}
		if strings.EqualFold(element, ".git") || isEnvFile(element) {
			return "", Entry{}, errors.New("it points into " + element + ", which may hold secrets")
		}
		entry, err := folder.Stat(next)
		if err != nil {
			return "", Entry{}, err
		}
		if entry.Mode&fs.ModeSymlink == 0 {
			if at = next; rest == "" {
				return at, entry, nil
			}
			continue
		}
		if links++; links > maxLinks {
			return "", Entry{}, errors.New("it leads through too many links")
		}
		target, err := folder.ReadLink(next)
		if err != nil {
			return "", Entry{}, err
		}
		if path.IsAbs(target) {
			return "", Entry{}, errOutside
		}
		rest = strings.TrimSuffix(target+"/"+rest, "/")
	}
	return "", Entry{}, fs.ErrNotExist
}

// resolveFile returns the regular file that name is, or that it links to.
func resolveFile(folder Folder, name string) (string, Entry, error) {
	target, entry, err := Resolve(folder, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", entry, errors.New("it points to nothing")
	case err != nil:
		return "", entry, err
	case !entry.Mode.IsRegular():
		return "", entry, errors.New("it points to something other than a file")
	}
	return target, entry, nil
}
