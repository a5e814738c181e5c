package registry

import (
	"bytes"
	"context"
	"io"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Push uploads an artifact's config and archive, and then its manifest, by
// digest. No version appears until [Repository.Tag].
func (r *Repository) Push(ctx context.Context, artifact *Artifact, config []byte, archive io.ReaderAt) error {
	err := r.pushBlobs(ctx, upload{artifact.Config, bytes.NewReader(config)}, upload{artifact.Layer, archive})
	if err == nil {
		err = r.remote.Manifests().Push(ctx, artifact.Descriptor, bytes.NewReader(artifact.Manifest))
	}
	return r.host.explain(r.name, err)
}

// Tag gives a pushed artifact a name. It replaces any artifact of that name,
// where the registry lets it.
func (r *Repository) Tag(ctx context.Context, artifact *Artifact, tag string) error {
	err := r.remote.PushReference(ctx, artifact.Descriptor, bytes.NewReader(artifact.Manifest), tag)
	return r.host.explain(Reference(r.name, tag), err)
}

type upload struct {
	descriptor ocispec.Descriptor
	content    io.ReaderAt
}

// pushBlobs does not ask first whether a blob is there: skills are small and
// their blobs nearly always new, so asking would cost more than it saves.
func (r *Repository) pushBlobs(ctx context.Context, uploads ...upload) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, blob := range uploads {
		group.Go(func() error {
			return r.remote.Blobs().Push(ctx, blob.descriptor, rewindable{io.NewSectionReader(blob.content, 0, blob.descriptor.Size)})
		})
	}
	return group.Wait()
}

// ForPush returns a context in which reads ask for the right to push as well.
// A registry may hide a repository that does not exist yet from a mere reader,
// and the one token then serves the push too.
func (r *Repository) ForPush(ctx context.Context) context.Context {
	return auth.AppendRepositoryScope(ctx, r.remote.Reference, auth.ActionPull, auth.ActionPush)
}
