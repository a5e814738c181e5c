package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/source/git"
	"github.com/skillpm/skillpm/skill"
)

// gitSource is one commit. Its folders are known at once, and its files are
// fetched in batches as they are needed.
type gitSource struct {
	folderSource
	fetcher *Fetcher
	commit  *git.Commit
	turns   chan struct{} // bounds the skills being read, each of which holds buffers
}

func (f *Fetcher) openGit(ctx context.Context, spec Spec) (Source, error) {
	pin := lockfile.Entry{Git: spec.Location, Ref: spec.Ref + spec.Range}
	revision := cmp.Or(spec.Ref, "HEAD")
	if spec.Range != "" {
		tag, version, err := f.newestTag(ctx, spec)
		if err != nil {
			return nil, err
		}
		revision, pin.Version = tag.Name, version.String()
	}
	eagerness := f.Eagerness
	if spec.Path != "" || spec.Skill != "" {
		eagerness = 0
	}
	source, err := f.fetchCommit(ctx, pin, revision, eagerness)
	if err != nil {
		return nil, orCataloguePage(spec.Location, err)
	}
	return source, nil
}

// orCataloguePage recognises a skill's page, pasted from a registry's catalogue.
func orCataloguePage(address string, err error) error {
	host, rest, _ := strings.Cut(hostAndPath(address), "/")
	if repository, ok := strings.CutPrefix(rest, "skills/"); ok && errors.Is(err, git.ErrNoRepository) && strings.HasPrefix(address, "http") && !isForge(host) {
		return fault.New("%w", err).Hint("if that is a page of a registry's catalogue, the source is %s/%s", host, repository)
	}
	return err
}

func (f *Fetcher) newRepository(address string) (*git.Repository, error) {
	if f.Offline {
		return nil, offline(address)
	}
	dir, err := f.tempDir()
	if err != nil {
		return nil, err
	}
	repository, err := git.NewRepository(dir, address)
	if err == nil {
		f.onClose(repository.Close)
	}
	return repository, err
}

// Eagerness is how many bytes to spend on getting a commit's files along with its
// folders, which saves further connections. A repository that turns out larger
// is fetched again, folders first, and those bytes are wasted.
type Eagerness int64

// What that is worth, by what is wanted of the repository.
const (
	ForUnnamedSkill Eagerness = 2 << 20 // most such repositories are one small skill
	ForAllSkills    Eagerness = 24 << 20
)

func (f *Fetcher) fetchCommit(ctx context.Context, pin lockfile.Entry, revision string, eagerness Eagerness) (*gitSource, error) {
	repository, err := f.newRepository(pin.Git)
	if err != nil {
		return nil, err
	}
	var commit *git.Commit
	if eagerness > 0 {
		commit, err = repository.FetchEagerly(ctx, revision, int64(eagerness))
	} else {
		commit, err = repository.Fetch(ctx, revision)
	}
	if errors.Is(err, git.ErrLarge) {
		return f.fetchCommit(ctx, pin, revision, 0)
	}
	if err != nil {
		return nil, err
	}
	return f.sourceOf(commit, pin), nil
}

func (f *Fetcher) sourceOf(commit *git.Commit, pin lockfile.Entry) *gitSource {
	pin.Commit = commit.ID
	name := strings.TrimSuffix(path.Base(hostAndPath(pin.Git)), ".git")
	return &gitSource{folderSource{folder: commit, name: name, pin: pin}, f, commit, make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
}

// Expect says which entries Restore may be asked for, so that those of one
// commit that the cache lacks are fetched together.
func (f *Fetcher) Expect(entries []lockfile.Entry) {
	f.expected = map[string][]lockfile.Entry{}
	for _, entry := range entries {
		if entry.Git != "" {
			f.expected[commitKey(entry)] = append(f.expected[commitKey(entry)], entry)
		}
	}
}

func commitKey(entry lockfile.Entry) string { return entry.Git + "\n" + entry.Commit }

// manySkills from one commit, like one at its root, suggest a repository that
// holds little else.
const manySkills = 8

func (f *Fetcher) openPinnedGit(ctx context.Context, entry lockfile.Entry) (Source, error) {
	return f.sources.Get(commitKey(entry), func() (Source, error) {
		var paths []string
		for _, other := range f.expected[commitKey(entry)] {
			if !f.hasSnapshot(other) {
				paths = append(paths, other.Path)
			}
		}
		var eagerness Eagerness
		if len(paths) >= manySkills || entry.Path == "" {
			eagerness = ForAllSkills
		}
		source, err := f.fetchCommit(ctx, entry, entry.Commit, eagerness)
		if err != nil {
			return nil, err
		}
		return source, source.Prepare(ctx, "", append(paths, entry.Path)...)
	})
}

func (s *gitSource) Skills(ctx context.Context, under string) ([]Listing, error) {
	_, dirs, err := s.find(under)
	if err != nil {
		return nil, err
	}
	names := ownLocks()
	for _, dir := range dirs {
		names = append(names, path.Join(dir, skill.DocumentFile), path.Join(dir, skill.ManifestFile))
	}
	if err := s.commit.Prefetch(ctx, names); err != nil {
		return nil, err
	}
	return s.folderSource.Skills(ctx, under)
}

func (s *gitSource) Prepare(ctx context.Context, under string, paths ...string) (err error) {
	var names []string
	if len(paths) == 0 {
		if _, names, err = s.find(under); err != nil {
			return err
		}
		names = append(names, ownLocks()...)
	}
	for _, at := range paths {
		if dir, err := s.resolve(at); err == nil { // Fetch reports one that is missing
			names = append(names, dir)
		}
	}
	return s.commit.Prefetch(ctx, names)
}

func (s *gitSource) Fetch(ctx context.Context, at string) (*Fetched, error) {
	if err := s.Prepare(ctx, "", at); err != nil {
		return nil, err
	}
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	fetched, err := s.folderSource.Fetch(ctx, at)
	if err != nil {
		return nil, err
	}
	return fetched, s.fetcher.snapshot(fetched)
}

func (f *Fetcher) listRefs(ctx context.Context, address string) ([]git.Ref, error) {
	if f.Offline {
		return nil, offline(address)
	}
	return f.refs.Get(address, func() ([]git.Ref, error) { return git.ListRefs(ctx, address) })
}

// newestTag returns the highest version tag, such as v1.2.0 or 1.2.0, that is
// in the source's range.
func (f *Fetcher) newestTag(ctx context.Context, spec Spec) (tag git.Ref, newest *semver.Version, err error) {
	wanted, err := semver.NewConstraint(spec.Range)
	if err != nil {
		return tag, nil, err
	}
	refs, err := f.listRefs(ctx, spec.Location)
	if err != nil {
		return tag, nil, err
	}
	for _, ref := range refs {
		name, isTag := strings.CutPrefix(ref.Name, "refs/tags/")
		version, err := semver.StrictNewVersion(strings.TrimPrefix(name, "v"))
		if isTag && err == nil && wanted.Check(version) && (newest == nil || version.GreaterThan(newest)) {
			tag, newest = ref, version
		}
	}
	if newest == nil {
		return tag, nil, fmt.Errorf("%s has no version tag that matches %s", spec.Location, spec.Range)
	}
	return tag, newest, nil
}

// NewestVersion returns the highest version in range among a git repository's tags.
func (f *Fetcher) NewestVersion(ctx context.Context, spec Spec) (*semver.Version, error) {
	_, version, err := f.newestTag(ctx, spec)
	return version, err
}

// Unmoved reports whether a git source still leads to the commit that entry
// pins. It asks the server, and fetches nothing.
func (f *Fetcher) Unmoved(ctx context.Context, spec Spec, entry lockfile.Entry) (bool, error) {
	if spec.Range != "" {
		tag, _, err := f.newestTag(ctx, spec)
		return tag.Commit == entry.Commit, err
	}
	if git.IsCommitID(entry.Ref) && strings.HasPrefix(entry.Commit, entry.Ref) {
		return true, nil
	}
	refs, err := f.listRefs(ctx, spec.Location)
	ref, ok := git.FindRef(refs, cmp.Or(entry.Ref, "HEAD"))
	return ok && ref.Commit == entry.Commit, err
}

// Settle splits the tail of a browser's URL into a ref and a path. The longest
// ref wins, and a commit needs no asking.
func (f *Fetcher) Settle(ctx context.Context, spec Spec) (Spec, error) {
	if spec.RefAndPath == "" {
		return spec, nil
	}
	parts := strings.Split(spec.RefAndPath, "/")
	split := func(n int) (Spec, error) {
		settled, err := Spec{Kind: Git, Location: spec.Location, Ref: path.Join(parts[:n]...)}.checked()
		if err != nil {
			return Spec{}, err
		}
		return settled.In(path.Join(path.Join(parts[n:]...), spec.Path))
	}
	refs, err := f.listRefs(ctx, spec.Location)
	if err != nil {
		return Spec{}, err
	}
	for n := range slices.Backward(parts) {
		if _, ok := git.FindRef(refs, path.Join(parts[:n+1]...)); ok {
			return split(n + 1)
		}
	}
	if git.IsCommitID(parts[0]) {
		return split(1)
	}
	return Spec{}, fault.New("%s has no branch or tag at the start of %s", spec.Location, spec.RefAndPath)
}
