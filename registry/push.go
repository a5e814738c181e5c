package registry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/skillpm/skillpm/internal/web"
)

// Push uploads an artifact by digest, with the signatures that it has wherever
// it goes, and returns once the registry lists those. No version appears until
// [Repository.Tag]. For anything said of it later, use [Repository.Attach].
func (r *Repository) Push(ctx context.Context, artifact *Artifact, config []byte, archive io.ReaderAt, signatures ...Attachment) error {
	err := r.pushBlobs(ctx, []upload{{artifact.Config, bytes.NewReader(config)}, {artifact.Layer, archive}}, signatures)
	if err == nil {
		err = r.putManifest(ctx, artifact.Descriptor, artifact.Manifest, artifact.Digest.String())
	}
	if err != nil || len(signatures) == 0 {
		return err
	}
	entries := make([]ocispec.Descriptor, len(signatures))
	for i, signature := range signatures {
		if entries[i], _, err = r.pushReferrer(ctx, artifact.Descriptor, signature); err != nil {
			return err
		}
	}
	return r.ensureListed(ctx, artifact.Digest, entries, false)
}

// Tag gives a pushed artifact a name. It replaces any artifact of that name,
// where the registry lets it.
func (r *Repository) Tag(ctx context.Context, artifact *Artifact, tag string) error {
	return r.putManifest(ctx, artifact.Descriptor, artifact.Manifest, tag)
}

// putManifest insists for a moment if the registry denies having a blob that it
// has just taken, as distribution does while someone else uploads the same one.
func (r *Repository) putManifest(ctx context.Context, descriptor ocispec.Descriptor, manifest []byte, tagOrDigest string) error {
	subject := r.name
	if !IsDigest(tagOrDigest) {
		subject = Reference(r.name, tagOrDigest)
	}
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		err := r.remote.PushReference(ctx, descriptor, bytes.NewReader(manifest), tagOrDigest)
		if !missesBlob(err) || pause > time.Second || web.Sleep(ctx, pause) != nil {
			return r.host.explain(subject, err)
		}
	}
}

type upload struct {
	descriptor ocispec.Descriptor
	content    io.ReaderAt
}

func (u upload) body() rewindable {
	return rewindable{io.NewSectionReader(u.content, 0, u.descriptor.Size)}
}

// pushBlobs sends uploads, and what attaching bundles needs, all at once. It
// does not ask first whether a blob is there: skills are small and their blobs
// nearly always new, so asking would cost more than it saves.
func (r *Repository) pushBlobs(ctx context.Context, uploads []upload, bundles []Attachment) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	if len(bundles) > 0 {
		group.Go(func() error { return r.pushEmptyConfig(ctx) })
	}
	for _, bundle := range bundles {
		uploads = append(uploads, upload{content.NewDescriptorFromBytes(BundleMediaType, bundle.Data), bytes.NewReader(bundle.Data)})
	}
	for _, blob := range uploads {
		group.Go(func() error { return r.remote.Blobs().Push(ctx, blob.descriptor, blob.body()) })
	}
	return r.host.explain(r.name, group.Wait())
}

// pushEmptyConfig provides the one blob that is seldom new: every referrer's
// config. Mounting it takes one request where uploading takes two, and a mount
// that finds nothing turns into an upload.
func (r *Repository) pushEmptyConfig(ctx context.Context) error {
	empty := upload{ocispec.DescriptorEmptyJSON, bytes.NewReader(ocispec.DescriptorEmptyJSON.Data)}
	from := r.remote.Reference.Repository // which has it if it has any signature
	// Naming a second repository would cost a Bearer registry another token.
	scheme, _ := r.host.auth.Cache.GetScheme(ctx, r.remote.Reference.Host())
	if other := r.host.hasEmptyConfig.Load(); other != nil && scheme != auth.SchemeBearer {
		from = *other
	}
	err := r.remote.Mount(ctx, empty.descriptor, from, func() (io.ReadCloser, error) { return empty.body(), nil })
	if _, answered := errors.AsType[*errcode.ErrorResponse](err); answered { // It may be only mounting that is refused.
		err = r.remote.Blobs().Push(ctx, empty.descriptor, empty.body())
	}
	if err == nil {
		r.host.hasEmptyConfig.Store(&r.remote.Reference.Repository)
	}
	return err
}

// ForPush returns a context in which reads of a repository ask for the right to
// push as well. A registry may hide a repository that does not exist yet from a
// mere reader, and the one token then serves the push too.
func ForPush(ctx context.Context, repository string) context.Context {
	reference, _ := parseRepository(repository) // Opening it reports a bad name.
	return auth.AppendRepositoryScope(ctx, reference, auth.ActionPull, auth.ActionPush)
}
