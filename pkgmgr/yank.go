package pkgmgr

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
)

// YankOptions are the choices of [Manager.Yank].
type YankOptions struct {
	Credential signing.Credential // required
	Reason     string
	Undo       bool // bring the version back
}

// Yanking is the result of a yank, or of undoing one.
type Yanking struct {
	Repository string `json:"source"`
	Version    string `json:"version"`
	Yanked     bool   `json:"yanked"`
	Reason     string `json:"reason,omitempty"`
	// Unchanged says that the version was so already.
	Unchanged bool `json:"unchanged"`
}

// Yank withdraws a version, given as SOURCE@VERSION, by attaching a signed
// statement to it. Nothing is deleted: resolving passes the version over, and a
// lock that pins it still restores.
func (m *Manager) Yank(ctx context.Context, typed string, options YankOptions) (*Yanking, error) {
	spec, _, err := m.parseOutsideScope(typed)
	if err != nil {
		return nil, err
	}
	repository, version := spec.Location, cmp.Or(spec.Range, spec.Ref)
	if spec.Kind != source.OCI || parseVersion(version) == nil {
		return nil, fault.Usage("%s does not name one version in a registry", typed).Hint("write it in full, such as ghcr.io/acme/skills/notes@1.2.0")
	}
	reader, err := m.publishingReader()
	if err != nil {
		return nil, err
	}
	ctx = registry.ForPush(ctx, repository)
	described, err := reader.Describe(ctx, repository, version)
	if err != nil {
		return nil, err
	}
	vetted, err := reader.Vet(ctx, described, signing.Signer{})
	if err != nil {
		return nil, err
	}

	result := &Yanking{Repository: repository, Version: version, Yanked: !options.Undo, Reason: options.Reason, Unchanged: true}
	if vetted.Yank == nil && options.Undo {
		return result, nil
	}
	signer, err := options.Credential.Signer(ctx)
	if err != nil {
		return nil, err
	}
	// Another's yank is no substitute: not everyone trusts them, and they may undo it.
	if current := vetted.Yank; current != nil && !options.Undo && current.Signer.Same(signer) &&
		(options.Reason == "" || options.Reason == current.Yank.Reason) {
		result.Reason = current.Yank.Reason
		return result, nil
	}

	_, name := registry.Split(repository)
	statement, err := reader.PrepareYank(vetted, signer, signing.Yank{Name: name, Version: version, Reason: options.Reason, Undo: options.Undo})
	if err != nil {
		return nil, err
	}
	signature, err := signArtifact(ctx, reader, options.Credential, described.Artifact, statement)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	remote, err := reader.Registry.Repository(repository)
	if err != nil {
		return nil, err
	}
	result.Unchanged = false
	return result, remote.Attach(ctx, described.Artifact.Descriptor, signature.Attachment())
}
