package skill

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"
)

// Find returns the folders at or under dir that hold a package, in order.
// Skills inside skills count. Links are not followed, so a skill that is
// reachable by two paths is found once.
func Find(folder Folder, dir string) ([]string, error) {
	var (
		mu    sync.Mutex
		found []string
		group errgroup.Group
		visit func(dir string) error
	)
	group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	visit = func(dir string) error {
		entries, err := folder.List(dir)
		if slices.ContainsFunc(entries, marksPackage) {
			mu.Lock()
			found = append(found, dir)
			mu.Unlock()
		}
		for _, entry := range entries {
			if err != nil || !entry.Mode.IsDir() || IsLitter(entry.Name) || slices.Contains([]string{".git", "node_modules", StateFolder}, entry.Name) {
				continue
			}
			// An idle core takes the folder; otherwise this goroutine does.
			if below := path.Join(dir, entry.Name); !group.TryGo(func() error { return visit(below) }) {
				err = visit(below)
			}
		}
		return err
	}
	err := cmp.Or(visit(dir), group.Wait())
	slices.Sort(found)
	return found, err
}

// IsPackage reports whether dir itself holds a package.
func IsPackage(folder Folder, dir string) bool {
	entries, _ := folder.List(dir)
	return slices.ContainsFunc(entries, marksPackage)
}

// ReadDocument reads a Markdown file in a folder.
func ReadDocument(folder Folder, name string) (*Document, error) {
	data, err := readLinked(folder, name)
	if err != nil {
		return nil, err
	}
	return ParseDocument(data), nil
}

// marksPackage also takes skill.md, so that its owner is told what is wrong
// with it rather than that there is no skill.
func marksPackage(entry Entry) bool {
	return !entry.Mode.IsDir() && (strings.EqualFold(entry.Name, DocumentFile) || entry.Name == ManifestFile)
}

// Peek returns the name, description and dependencies of the package at dir,
// without reading the rest of it. A broken package gets the name fallback;
// Inspect says what is wrong with it.
func Peek(folder Folder, dir, fallback string) Summary {
	var p Package
	p.Document, _ = ReadDocument(folder, path.Join(dir, DocumentFile))
	if data, err := readLinked(folder, path.Join(dir, ManifestFile)); err == nil {
		p.Manifest, _ = ParseManifest(data)
	}
	p.identify(norm.NFC.String(fallback))
	p.Dependencies = p.Manifest.Dependencies
	return p.Summary
}
