package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/skill"
)

// Commit is the files of one commit, as a skill.Folder.
type Commit struct {
	skill.Index
	ID         string
	repository *Repository
	blobs      map[string]string // path → ID
}

// Commit returns a commit that has been fetched.
func (r *Repository) Commit(ctx context.Context, revision string) (*Commit, error) {
	id, err := r.run(ctx, nil, "rev-parse", "--verify", revision+"^{commit}")
	if err != nil {
		return nil, errors.Join(ctx.Err(), r.lacks(revision))
	}
	commit := &Commit{ID: strings.TrimSpace(id), repository: r, blobs: map[string]string{}}
	listing, err := r.run(ctx, nil, "ls-tree", "-r", "-z", commit.ID)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // the commit outlives the call that fetched it
	for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		about, name, _ := strings.Cut(line, "\t") // MODE TYPE ID
		mode, blob := fileMode(about[:6]), about[strings.LastIndex(about, " ")+1:]
		if mode != fs.ModeIrregular {
			commit.blobs[name] = blob
		}
		if err := commit.Add(name, mode, 0, func() (io.ReadCloser, error) { return r.open(ctx, blob) }); err != nil {
			return nil, fmt.Errorf("%s: %w", r.address, err)
		}
	}
	return commit, nil
}

func fileMode(gitMode string) fs.FileMode {
	switch gitMode {
	case "100755":
		return 0o755
	case "120000":
		return fs.ModeSymlink
	case "160000":
		return fs.ModeIrregular
	}
	return 0o644
}

// Stat implements skill.Folder. A file's size is known once it is fetched.
func (c *Commit) Stat(name string) (skill.Entry, error) {
	entry, err := c.Index.Stat(name)
	found, _ := c.repository.find(c.blobs[name])
	entry.Size = found.size
	return entry, err
}

// Prefetch gets, in one request, the named files of each commit and all those
// under the named folders. A name that a commit lacks is passed over.
func (r *Repository) Prefetch(ctx context.Context, names []string, commits ...*Commit) error {
	var blobs []string
	for _, commit := range commits {
		blobs = append(blobs, commit.blobsUnder(names)...)
	}
	return r.get(ctx, blobs...)
}

// Prefetch is [Repository.Prefetch] for this commit.
func (c *Commit) Prefetch(ctx context.Context, names []string) error {
	return c.repository.Prefetch(ctx, names, c)
}

func (c *Commit) blobsUnder(names []string) (blobs []string) {
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		if blob, ok := c.blobs[pending[0]]; ok {
			blobs = append(blobs, blob)
			continue
		}
		entries, _ := c.List(pending[0])
		for _, entry := range entries {
			if entry.Name != "node_modules" {
				pending = append(pending, path.Join(pending[0], entry.Name))
			}
		}
	}
	return blobs
}
