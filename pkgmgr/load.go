package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// load fetches a member, checks it against its pin, its signature and the
// policy, and works out its items. With stage set, those that differ from what
// is on disk are built in the transaction. No file reaches a scope but by load.
func (w *workspace) load(ctx context.Context, m *member, stage bool) error {
	err := w.loadOnce(ctx, m, stage)
	if _, bad := errors.AsType[*contentError](err); bad && m.pinned && w.fetcher.Forget(m.entry) {
		err = w.loadOnce(ctx, m, stage) // the cache's copy was damaged
	}
	m.loaded = err == nil
	return err
}

// A contentError is a fault in a skill's own files, as against one in reaching
// them or a verdict on them.
type contentError struct{ error }

func (e *contentError) Unwrap() error { return e.error }

func (w *workspace) loadOnce(ctx context.Context, m *member, stage bool) error {
	if err := w.vet(ctx, m); err != nil {
		return err
	}
	site := &site{workspace: w, member: m, staging: stage && w.txn != nil, found: map[string]occupant{}}
	tree := site.installedCopy()
	if tree == nil {
		fetched, err := w.fetch(ctx, m)
		if err != nil {
			return err
		}
		defer fetched.Close()
		if tree, m.borrows = fetched.Tree, fetched.Borrows; !m.pinned {
			m.entry = fetched.Pin
		} else if m.entry.Archive && fetched.Pin.Digest != m.entry.Digest {
			return fault.Refuse("%s is not the archive that the lock pins", m.spec.Location).Hint("take the new one with `skillpm update %s`", m.name)
		}
	}
	files, err := site.build(tree)
	if err == nil {
		if unconverted := site.unconverted(ctx, files); unconverted != nil {
			files, err = site.build(unconverted)
		}
	}
	if err != nil {
		return &contentError{err}
	}
	if m.vetted.Artifact == nil && m.vetted.Signature == nil {
		m.vetted = release.Unsigned(source.Pinned(m.entry).Subject())
	}
	if err := w.releases.Admit(ctx, m.vetted, files); err != nil {
		return err
	}
	m.complete(files)
	if m.entry.Local {
		m.installed.Original, _ = filepath.Rel(w.scope.Root, m.sourceFolder()) // "" on another drive
	}
	if hasParts := len(files.Commands)+len(files.Agents)+len(files.Hooks) > 0; hasParts && len(w.layout.SkillFolders) > 0 && !w.layout.Claude {
		m.warnings = append(m.warnings, "its commands, subagents and hooks are only for Claude Code, which is not among the agents")
	}
	return nil
}

// vet sets the member's signatures, if resolving has not. It contacts no source
// that the policy forbids.
func (w *workspace) vet(ctx context.Context, m *member) (err error) {
	switch {
	case m.spec.Kind == source.OCI && m.vetted != nil:
		return nil
	case m.spec.Kind == source.OCI && m.pinned:
		m.vetted, err = w.releases.Restore(ctx, pinOf(m.entry))
		return err
	case m.spec.Kind == source.OCI:
		m.vetted, err = w.vetRelease(ctx, m.spec.Location, cmp.Or(m.spec.Digest, m.spec.Ref), m.locked)
		return err
	case m.spec.IsLocal() && m.spec.Location == "":
		return fmt.Errorf("%s no longer gives its path", lockfile.WantsName)
	}
	// A pinned file:// repository can give only the bytes that the lock's
	// author already had, so it reveals nothing.
	if !m.pinned || m.spec.IsLocal() {
		if err := w.checkReach(m.spec); err != nil {
			return err
		}
	}
	if err := w.checkOverlap(m.spec); err != nil {
		return err
	}
	m.vetted = release.Unsigned(m.spec.Subject())
	if m.pinned {
		if err := w.checkPin(ctx, m.entry); err != nil {
			return err
		}
	}
	if m.spec.Kind == source.Archive {
		m.vetted, err = w.releases.VetFile(ctx, m.spec.Location)
	}
	return err
}

// checkPin asks the policy about the source that a lock entry names. Only the
// lock says that an index listed a download, so the index has to bear that out
// unless the policy allows the download's own address.
func (w *workspace) checkPin(ctx context.Context, entry lockfile.Entry) error {
	if err := w.releases.Policy.CheckSource(source.Pinned(entry).Subject()); err != nil || entry.Index == "" || entry.Digest == "" {
		return err
	}
	refusal := w.releases.Policy.CheckSource(source.Spec{Kind: source.Download, Location: entry.URL}.Subject())
	if refusal == nil {
		return nil
	}
	listed, err := w.fetcher.Lists(ctx, entry)
	if err != nil || listed {
		return err
	}
	return fmt.Errorf("%s does not list the download that the lock pins, and %w", entry.Index, refusal)
}

// vetRelease reads a release and its signatures, favouring the locked signer.
func (s *sources) vetRelease(ctx context.Context, repository, tagOrDigest string, locked *lockfile.Entry) (*release.Vetted, error) {
	described, err := s.releases.Describe(ctx, repository, tagOrDigest)
	if err != nil {
		return nil, err
	}
	var signer signing.Signer
	if locked != nil {
		signer = signerOf(*locked)
	}
	return s.releases.Vet(ctx, described, signer)
}

func signerOf(entry lockfile.Entry) signing.Signer { return signing.Signer(entry.Signer) }

// fetch returns the files of a member that has been vetted.
func (w *workspace) fetch(ctx context.Context, m *member) (*source.Fetched, error) {
	switch {
	case m.spec.Kind == source.OCI:
		fetched, err := w.fetchRelease(ctx, m.vetted)
		if err == nil {
			fetched.Pin.Tag = m.spec.Ref
		}
		return fetched, err
	case m.pinned && !m.entry.Local:
		return w.fetcher.Restore(ctx, m.spec, m.entry)
	case m.chosen == nil:
		if err := w.locate(ctx, m); err != nil {
			return nil, err
		}
	}
	if m.spec.Kind == source.Folder {
		defer w.useDisk()()
	}
	fetched, err := m.chosen.from.Fetch(ctx, m.chosen.Path)
	if err != nil && m.spec.Kind != source.Index && ctx.Err() == nil {
		return nil, &contentError{err}
	}
	return fetched, err
}

func (s *sources) fetchRelease(ctx context.Context, vetted *release.Vetted) (*source.Fetched, error) {
	archive, err := s.releases.Archive(ctx, vetted.Release)
	if err != nil {
		return nil, err
	}
	fetched, err := source.FromArchive(archive)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vetted.Release, err)
	}
	pin := vetted.Pin()
	fetched.Pin = lockfile.Entry{OCI: pin.Repository, Version: pin.Version, Manifest: pin.Manifest, Signature: pin.Bundle}
	return fetched, nil
}

// complete fills in what only the files could tell.
func (m *member) complete(files *skill.Package) {
	m.uses, m.warnings = files.Uses, files.Warnings
	if m.entry.Local {
		m.entry.Version = files.Version
	} else if !m.pinned {
		m.entry.Version, m.entry.Content = cmp.Or(m.entry.Version, files.Version), files.Content
	}
	if m.entry.Archive || !m.pinned {
		m.entry.Signer = lockfile.Signer(m.vetted.Signer().Pinned())
	}
	m.entry.Hooks, m.entry.Capabilities = files.HookDigest, skill.CapabilityNames(files.Capabilities)
	m.needs = needsOf(m.entry.OCI, files.Dependencies, m.vetted.Promoted())
}

// needsOf says where a skill's dependencies come from. Outside a registry there
// is no namespace, so a bare name is left with no repository.
func needsOf(repository string, declared map[string]string, promoted bool) []vet.Dependency {
	needs := vet.Locate(repository, declared, promoted)
	for i, need := range needs {
		if _, bare := declared[need.Name]; bare && !strings.Contains(repository, "/") {
			needs[i].Repository = ""
		}
	}
	return needs
}
