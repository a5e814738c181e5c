package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"
)

// A Repository holds the releases of one skill.
type Repository struct {
	name   string
	host   *host
	remote *remote.Repository
}

// Name returns HOST/PATH.
func (r *Repository) Name() string { return r.name }

// Reference joins a repository's name and a tag or digest as OCI tools do.
func Reference(repository, tagOrDigest string) string {
	if IsDigest(tagOrDigest) {
		return repository + "@" + tagOrDigest
	}
	return repository + ":" + tagOrDigest
}

// IsDigest tells a digest from a tag, which cannot hold a colon.
func IsDigest(tagOrDigest string) bool { return strings.Contains(tagOrDigest, ":") }

// Versions returns the tags that are strict semantic versions, newest first.
// A list that cannot be read to its end is an error, never a shorter list.
func (r *Repository) Versions(ctx context.Context) ([]*semver.Version, error) {
	tags, err := r.tags(ctx)
	if err != nil {
		return nil, err
	}
	var versions []*semver.Version
	for _, tag := range tags {
		if version, err := semver.StrictNewVersion(tag); err == nil && version.Metadata() == "" {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	return slices.CompactFunc(versions, (*semver.Version).Equal), nil
}

func (r *Repository) tags(ctx context.Context) ([]string, error) {
	var tags []string
	err := r.remote.Tags(ctx, "", func(page []string) error {
		if tags = append(tags, page...); len(tags) > maxNames {
			return fmt.Errorf("%w: the limit is %d tags", errTooLong, maxNames)
		}
		return nil
	})
	return tags, r.host.explain(r.name, err)
}

// Manifest returns the bytes of the manifest that a tag or digest names.
func (r *Repository) Manifest(ctx context.Context, tagOrDigest string) ([]byte, error) {
	subject := Reference(r.name, tagOrDigest)
	descriptor, body, err := r.remote.FetchReference(ctx, tagOrDigest)
	if err != nil {
		return nil, r.host.explain(subject, err)
	}
	defer body.Close()
	manifest, err := readAll(verifying(body, descriptor.Digest), MaxManifestSize)
	return manifest, r.host.explain(subject, err)
}

// OpenBlob streams a blob. Reading ends in [ErrCorrupt] instead of [io.EOF] if
// the bytes do not match the digest. The caller bounds how much it reads.
func (r *Repository) OpenBlob(ctx context.Context, blob digest.Digest) (io.ReadCloser, error) {
	subject := Reference(r.name, blob.String())
	_, body, err := r.remote.Blobs().FetchReference(ctx, blob.String())
	if err != nil {
		return nil, r.host.explain(subject, err)
	}
	reader := verifying(body, blob)
	reader.corrupt = r.host.explain(subject, ErrCorrupt)
	return reader, nil
}

// Blob reads a blob of at most limit bytes, with no request if its descriptor
// embeds it.
func (r *Repository) Blob(ctx context.Context, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	if data, ok := Inline(blob); ok {
		return data, nil
	}
	body, err := r.OpenBlob(ctx, blob.Digest)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := readAll(body, limit)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%s: %w", Reference(r.name, blob.Digest.String()), err)
	}
	return data, err
}

func readAll(reader io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("%w: the limit is %d bytes", errTooLarge, limit)
	}
	return data, err
}

type verifier struct {
	io.ReadCloser
	hash    digest.Verifier
	corrupt error
}

func verifying(body io.ReadCloser, expected digest.Digest) *verifier {
	return &verifier{ReadCloser: body, hash: expected.Verifier(), corrupt: ErrCorrupt}
}

func (v *verifier) Read(buffer []byte) (int, error) {
	count, err := v.ReadCloser.Read(buffer)
	v.hash.Write(buffer[:count])
	if errors.Is(err, io.EOF) && !v.hash.Verified() {
		err = v.corrupt
	}
	return count, err
}
