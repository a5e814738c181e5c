package pkgmgr

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/secrets"
)

// A snapshot is a skill packed once. Everything after (the search for secrets,
// the evals, the signature, the push) reads the archive, so an edit made in the
// meantime cannot slip into a release unexamined.
type snapshot struct {
	*skill.Package // as read back from the archive

	dir        string // the folder that was packed, if it is on disk
	archive    *os.File
	digest     digest.Digest
	size       int64
	leftOut    []skill.Omission
	provenance Provenance
}

// A workbench holds one operation's snapshots, in a folder of the cache.
type workbench struct {
	dir   string
	mutex sync.Mutex
	files []*os.File
}

func (m *Manager) openWorkbench() (*workbench, error) {
	dir, err := m.Cache.TempDir()
	return &workbench{dir: dir}, err
}

// close removes the snapshots. What it cannot, `cache clean` will.
func (w *workbench) close() {
	for _, file := range w.files {
		file.Close()
	}
	_ = os.RemoveAll(w.dir)
}

// keep holds a file open until the workbench closes.
func (w *workbench) keep(file *os.File, err error) (*os.File, error) {
	if err == nil {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.files = append(w.files, file)
	}
	return file, err
}

// pack makes a snapshot of tree, and refuses one that holds a secret. A version
// given here wins over the skill's own.
func (w *workbench) pack(tree *skill.Tree, version string) (*snapshot, error) {
	source, err := skill.Inspect(tree)
	if err != nil {
		return nil, err
	}
	if err := skill.ValidateName(source.Name); err != nil {
		return nil, fault.Refuse("%w, to be published", err)
	}
	stamped, err := source.Stamp(version)
	if err != nil {
		return nil, err
	}
	packed := &snapshot{leftOut: tree.LeftOut}
	if packed.archive, err = w.keep(os.CreateTemp(w.dir, "")); err != nil {
		return nil, err
	}
	if err := packed.write(source.Name, stamped); err != nil {
		return nil, err
	}
	// A zip that is read in place holds nothing that needs closing.
	archive, err := skill.ReadArchive(packed.archive, packed.size)
	if err != nil {
		return nil, err
	}
	if stamped, err = archive.Tree(); err != nil {
		return nil, err
	}
	if packed.Package, err = skill.Inspect(stamped); err != nil {
		return nil, err
	}
	return packed, secrets.Check(stamped)
}

func (s *snapshot) write(name string, tree *skill.Tree) (err error) {
	digester := digest.SHA256.Digester()
	if err := skill.WriteArchive(io.MultiWriter(s.archive, digester.Hash()), name, tree); err != nil {
		return err
	}
	s.digest = digester.Digest()
	s.size, err = s.archive.Seek(0, io.SeekCurrent)
	return err
}

// withoutOutput leaves out of a tree what an earlier `pack` wrote into it, which
// would otherwise be packed inside the next archive.
func withoutOutput(tree *skill.Tree, name, output string) {
	tree.Files = slices.DeleteFunc(tree.Files, func(file skill.File) bool {
		archive := strings.TrimSuffix(file.Path, release.BundlePath(""))
		version, named := strings.CutPrefix(strings.TrimSuffix(path.Base(archive), ".skill"), name+"-")
		_, notVersion := skill.ParseVersion(version)
		ours := archive == output || named && notVersion == nil && path.Ext(archive) == ".skill"
		if ours {
			tree.LeftOut = append(tree.LeftOut, skill.Omission{Path: file.Path, Reason: "written by skillpm"})
		}
		return ours
	})
}

func (s *snapshot) paths() []string { return slices.Sorted(maps.Keys(s.Sums)) }

// statement returns what the snapshot's publisher signs.
func (s *snapshot) statement(evals signing.Evals) signing.Release {
	return signing.Release{
		Name:        s.Name,
		Version:     s.Version,
		ContentHash: s.Content,
		Repository:  s.provenance.Repository,
		Commit:      s.provenance.Commit,
		Dirty:       s.provenance.Dirty,
		Builder:     builder(),
		Evals:       evals,
	}
}

// parcel returns the snapshot as a release for repository, not yet signed.
func (s *snapshot) parcel(ctx context.Context, repository string, credential signing.Credential) (*parcel, error) {
	config, err := json.Marshal(s.Summary)
	if err != nil {
		return nil, err
	}
	signer, err := credential.Signer(ctx)
	if err != nil {
		return nil, err
	}
	artifact, err := registry.NewArtifact(registry.Release{
		Name:          s.Name,
		Version:       s.Version,
		Config:        config,
		ArchiveDigest: s.digest,
		ArchiveSize:   s.size,
		Description:   s.Description,
		Source:        s.provenance.Repository,
		Revision:      s.provenance.Commit,
		Signer:        vet.Declaration(signer),
	})
	return &parcel{repository: repository, summary: s.Summary, artifact: artifact, config: config, archive: s.archive}, err
}
