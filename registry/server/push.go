package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
	"github.com/dustin/go-humanize"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

// putManifest stores a manifest if it is one of four things: a signature or
// other referrer, a skill that is not tagged yet, a version that passes the
// gate, or another name for a version.
func (s *Server) putManifest(ctx context.Context, x *exchange, t target, entry *auditlog.Entry) (*answer, error) {
	if !registry.IsDigest(t.reference) {
		entry.Action, entry.Tag = "tag", t.reference
	}
	manifest, err := readManifest(x.r)
	if err != nil {
		return nil, err
	}
	entry.Digest = string(manifest.Digest)

	turn := s.store.Take(t.repository)
	defer turn.Release()
	tagged, err := s.store.Tags(ctx, t.repository)
	if err != nil {
		return nil, err
	}
	switch {
	case registry.IsDigest(t.reference) && t.reference != string(manifest.Digest):
		err = reject(http.StatusBadRequest, codeDigestInvalid, "the manifest's digest is %s", manifest.Digest)
	case registry.IsDigest(t.reference) && manifest.Subject != nil:
		entry.Action = "attach"
		err = s.checkReferrer(ctx, t.repository, manifest)
	case registry.IsDigest(t.reference):
		err = refusal(s.gate.CheckManifest(manifest))
	case gate.IsVersion(t.reference):
		entry.Action = "publish"
		if tagged[t.reference] == manifest.Digest {
			// The same again is a success, and leaves even the tag's date alone.
			t.reference = string(manifest.Digest)
		} else {
			err = s.checkVersion(ctx, t, manifest, tagged)
		}
	default:
		err = checkAlias(t.reference, manifest, tagged)
	}
	if err != nil {
		return nil, err
	}

	r := x.r.Clone(ctx)
	r.URL.Path, r.URL.RawPath = "/v2/"+t.repository+"/manifests/"+t.reference, ""
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(manifest.Bytes)), int64(len(manifest.Bytes))
	var result *answer
	err = turn.Change(ctx, func() (err error) {
		if result, err = s.delegate(ctx, r); err != nil || !result.succeeded() || manifest.Subject == nil {
			return err
		}
		// This header tells the client that it need not keep a list under a tag.
		result.header.Set("OCI-Subject", string(manifest.Subject.Digest))
		return s.store.AddReferrer(ctx, t.repository, manifest)
	}, func() error { return s.catalog.Update(ctx, t.repository) })
	return result, err
}

func readManifest(r *http.Request) (*store.Manifest, error) {
	data, err := io.ReadAll(io.LimitReader(r.Body, registry.MaxManifestSize+1))
	if err != nil {
		return nil, reject(http.StatusBadRequest, codeManifestInvalid, "the manifest did not arrive: %v", err)
	}
	if len(data) > registry.MaxManifestSize {
		return nil, reject(http.StatusRequestEntityTooLarge, codeSizeInvalid, "a manifest may be at most %s", humanize.IBytes(registry.MaxManifestSize))
	}
	if mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); mediaType != ocispec.MediaTypeImageManifest {
		return nil, reject(http.StatusBadRequest, codeManifestInvalid,
			"this registry holds skills and their signatures, each of type %s, and not %q", ocispec.MediaTypeImageManifest, mediaType)
	}
	manifest, err := store.ParseManifest(data)
	if err != nil {
		return nil, reject(http.StatusBadRequest, codeManifestInvalid, "the manifest is not valid: %v", err)
	}
	described := manifest.Blobs()
	if manifest.Subject != nil {
		described = append(described, *manifest.Subject)
	}
	for _, descriptor := range described {
		if _, err := parseDigest(string(descriptor.Digest)); err != nil {
			return nil, err
		}
	}
	return manifest, nil
}

// refusal passes the gate's reason on to the client.
func refusal(err error) error {
	if refused, ok := errors.AsType[*gate.Refusal](err); ok {
		return deny("%v", refused)
	}
	return err
}

// maxReferrerAnnotations keeps the list of a subject's referrers, which repeats
// their annotations, within the size that clients read.
const maxReferrerAnnotations = 8 << 10

func (s *Server) checkReferrer(ctx context.Context, repository string, manifest *store.Manifest) error {
	// Anyone may read a referrer by its digest, and it never meets the gate.
	if _, err := registry.ReadArtifact(manifest.Bytes, nil); err == nil {
		return deny("a manifest with a subject cannot also be a skill")
	}
	if len(manifest.ArtifactType)+len(manifest.Config.MediaType)+len(fmt.Sprint(manifest.Annotations)) > maxReferrerAnnotations {
		return deny("a referrer's annotations may be at most %s", humanize.IBytes(maxReferrerAnnotations))
	}
	others, err := s.store.Referrers(ctx, repository, manifest.Subject.Digest)
	if err != nil {
		return err
	}
	// A client refuses a release with more, so one more would take it from everyone.
	if len(others) >= registry.MaxBundles && !slices.ContainsFunc(others, hasDigest(manifest.Digest)) {
		return deny("%s already has %d referrers, which is the limit", manifest.Subject.Digest, len(others))
	}
	return nil
}

func (s *Server) checkVersion(ctx context.Context, t target, manifest *store.Manifest, tagged map[string]digest.Digest) error {
	if _, taken := tagged[t.reference]; taken {
		return reject(http.StatusConflict, codeDenied, "version %s is already published with other content; publish a new version", t.reference)
	}
	if _, err := s.store.Purged(ctx, t.repository, t.reference); err == nil {
		return reject(http.StatusConflict, codeDenied, "version %s was purged and cannot be used again; publish a new version", t.reference)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := checkTag(t.reference, tagged); err != nil {
		return err
	}
	return refusal(s.gate.Admit(ctx, t.repository, t.reference, manifest))
}

// checkAlias allows a tag such as "stable", which may move, but only between
// versions that have passed the gate.
func checkAlias(tag string, manifest *store.Manifest, tagged map[string]digest.Digest) error {
	if err := checkTag(tag, tagged); err != nil {
		return err
	}
	if strings.HasPrefix(tag, "sha256-") {
		return deny("this registry has the Referrers API, so signatures are not kept under tags; use a client that supports OCI 1.1")
	}
	if loose, err := semver.NewVersion(tag); err == nil && strings.Count(tag, ".") >= 2 {
		return deny("the tag %s looks like a version but is not one; write %s", tag, loose)
	}
	for other, id := range tagged {
		if id == manifest.Digest && gate.IsVersion(other) {
			return nil
		}
	}
	return deny("the tag %s is not a version such as 1.2.0, so it may only name a release that is already published", tag)
}

func checkTag(tag string, tagged map[string]digest.Digest) error {
	if reference.TagRegexp.FindString(tag) != tag {
		return reject(http.StatusBadRequest, codeManifestInvalid, "%q is not a valid tag", tag)
	}
	// On macOS and Windows the two would be one file, and this would move the other.
	for other := range tagged {
		if other != tag && strings.EqualFold(other, tag) {
			return reject(http.StatusConflict, codeDenied, "the tag %s differs from %s by case alone", tag, other)
		}
	}
	if strings.HasSuffix(tag, ".") {
		return reject(http.StatusBadRequest, codeManifestInvalid, "a tag cannot end in a dot, which Windows would drop")
	}
	return nil
}
