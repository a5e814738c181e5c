package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/registry"
)

// ErrNotCached is the cause when working offline needs what was never fetched.
var ErrNotCached = errors.New("not in the cache")

// The kinds of cache entry, beside archives.
const (
	documentsKind = "documents" // REPOSITORY@DIGEST: a manifest, config or bundle
	versionsKind  = "versions"  // REPOSITORY: its versions, when last listed
	tagsKind      = "tags"      // REPOSITORY:TAG: the digest that it last had
	bundlesKind   = "bundles"   // REPOSITORY@DIGEST: what was last attached to it
)

// document returns the small file that has a digest, from the cache if it is
// there and whole. Only the repository that served it counts: otherwise a lock
// could credit an allowed source with what came from another.
func (r *Reader) document(what, repository, sum string, fetch func() ([]byte, error)) ([]byte, error) {
	if err := registry.CheckDigest(digest.Digest(sum)); err != nil {
		return nil, fault.New("%s of %s: %w", what, repository, err)
	}
	reference := registry.Reference(repository, sum)
	if data, err := r.Cache.Read(documentsKind, reference); err == nil && digest.FromBytes(data).String() == sum {
		return data, nil
	}
	if r.Offline {
		return nil, notCached(what + " " + reference)
	}
	data, err := fetch()
	if err != nil {
		return nil, err
	}
	return data, r.Cache.Write(documentsKind, reference, data)
}

func (r *Reader) blob(ctx context.Context, what, repository, sum string, limit int64) ([]byte, error) {
	remote, err := r.open(repository)
	if err != nil {
		return nil, err
	}
	return r.document(what, repository, sum, func() ([]byte, error) {
		return remote.Blob(ctx, ocispec.Descriptor{Digest: digest.Digest(sum)}, limit)
	})
}

// keep caches a document that came from repository other than by its digest.
func (r *Reader) keep(repository string, data []byte) error {
	return update(r.Cache, documentsKind, registry.Reference(repository, digest.FromBytes(data).String()), data)
}

func remember[V any](store *cache.Cache, kind, key string, answer V) error {
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return update(store, kind, key, data)
}

// update writes an entry if it has changed, which most have not.
func update(store *cache.Cache, kind, key string, data []byte) error {
	if old, err := store.Read(kind, key); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return store.Write(kind, key, data)
}

// recall returns what remember stored. A damaged entry is as good as none.
func recall[V any](store *cache.Cache, kind, key, what string) (V, error) {
	var answer, none V
	data, err := store.Read(kind, key)
	if err != nil || json.Unmarshal(data, &answer) != nil {
		return none, notCached(what)
	}
	return answer, nil
}

func notCached(what string) error {
	return fault.New("%s is %w", what, ErrNotCached).Hint("run the command once without --offline")
}
