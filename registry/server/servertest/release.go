// Package servertest makes releases and pushes them with bare HTTP requests, so
// that tests and benchmarks can do what skillpm itself never would.
package servertest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// Skill is the makings of a release. Only Repository is needed.
type Skill struct {
	Repository  string
	Version     string // by default 1.0.0
	Description string
	Body        string
	// Files are added to SKILL.md, or replace it.
	Files map[string]string
}

// Release is a packed skill. A test may alter it, and call Seal again.
type Release struct {
	Repository string
	Summary    skill.Summary
	Archive    []byte
	Config     []byte
	Artifact   *registry.Artifact
}

// Pack makes a release as skillpm would.
func (s Skill) Pack() (*Release, error) {
	_, name := registry.Split(s.Repository)
	document := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, skill.Quote(cmp.Or(s.Description, "Use when testing.")), s.Body)
	tree := (&skill.Tree{Folder: name}).With(skill.DocumentFile, []byte(document))
	for path, text := range s.Files {
		tree = tree.With(path, []byte(text))
	}
	files, err := skill.Inspect(tree)
	if err != nil {
		return nil, err
	}
	if tree, err = files.Stamp(cmp.Or(s.Version, "1.0.0")); err != nil {
		return nil, err
	}
	if files, err = skill.Inspect(tree); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	if err := skill.WriteArchive(&archive, name, tree); err != nil {
		return nil, err
	}
	release := &Release{Repository: s.Repository, Summary: files.Summary, Archive: archive.Bytes()}
	return release, release.Seal()
}

// Seal makes the config and the manifest from the summary and the archive.
func (r *Release) Seal() (err error) {
	if r.Config, err = json.Marshal(r.Summary); err != nil {
		return err
	}
	r.Artifact, err = registry.NewArtifact(registry.Release{
		Name: r.Summary.Name, Version: r.Summary.Version, Description: r.Summary.Description,
		Config: r.Config, ArchiveDigest: digest.FromBytes(r.Archive), ArchiveSize: int64(len(r.Archive)),
	})
	return err
}

// Sign returns a bundle in which key says something of the release.
func (r *Release) Sign(key *signing.PrivateKey, predicate signing.Predicate) ([]byte, error) {
	subjects := signing.Subjects{Manifest: string(r.Artifact.Digest), Archive: string(r.Artifact.Layer.Digest)}
	return key.Sign(context.Background(), subjects, predicate)
}

// Statement returns what its publisher would say of the release.
func (r *Release) Statement(evals signing.Evals) signing.Release {
	return signing.Release{Name: r.Summary.Name, Version: r.Summary.Version, ContentHash: r.Summary.Content, Evals: evals}
}
