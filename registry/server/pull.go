package server

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

// maxPage is the most names in one answer. A Link header leads to the rest.
const maxPage = 1000

func parseDigest(reference string) (digest.Digest, error) {
	if err := registry.CheckDigest(digest.Digest(reference)); err != nil {
		return "", reject(http.StatusBadRequest, codeDigestInvalid, "%v", err)
	}
	return digest.Digest(reference), nil
}

// missing turns the store's "not found" into the protocol's.
func missing(err error, code string, t target) error {
	if errors.Is(err, store.ErrNotFound) {
		return reject(http.StatusNotFound, code, "%s is not in this registry", registry.Reference(t.repository, t.reference))
	}
	return err
}

func (s *Server) getManifest(x *exchange, t target) error {
	ctx := x.r.Context()
	tagged, err := s.store.Tags(ctx, t.repository)
	if err != nil {
		return err
	}
	id, found := tagged[t.reference]
	if registry.IsDigest(t.reference) {
		if id, err = parseDigest(t.reference); err != nil {
			return err
		}
	} else if !found {
		return missing(store.ErrNotFound, codeManifestUnknown, t)
	}
	manifest, err := s.store.Manifest(ctx, t.repository, id)
	if err != nil {
		return missing(err, codeManifestUnknown, t)
	}
	if manifest.Subject != nil {
		// A crash may have left it stored but not listed. A client that asks before
		// it pushes must hear that it is missing, or a signature would be lost.
		listed, err := s.store.Referrers(ctx, t.repository, manifest.Subject.Digest)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(listed, hasDigest(id)) {
			return missing(store.ErrNotFound, codeManifestUnknown, t)
		}
	}
	// A manifest with no tag has not passed the gate. Its publisher needs it, to
	// sign it, but nobody else may install it by its digest.
	passed := found || manifest.Subject != nil || slices.Contains(slices.Collect(maps.Values(tagged)), id)
	if !passed && !x.grant.CanPush(t.repository) {
		if x.grant.Name == "" {
			// The publisher's client sends its token only when it is challenged.
			return reject(http.StatusUnauthorized, codeUnauthorized, "%s is not published", id)
		}
		return missing(store.ErrNotFound, codeManifestUnknown, t)
	}
	serveContent(x, ocispec.MediaTypeImageManifest, id, bytes.NewReader(manifest.Bytes))
	return nil
}

func hasDigest(id digest.Digest) func(ocispec.Descriptor) bool {
	return func(d ocispec.Descriptor) bool { return d.Digest == id }
}

func (s *Server) getBlob(x *exchange, t target) error {
	id, err := parseDigest(t.reference)
	if err != nil {
		return err
	}
	content, _, err := s.store.Blob(x.r.Context(), t.repository, id)
	if err != nil {
		return missing(err, codeBlobUnknown, t)
	}
	defer content.Close()
	serveContent(x, "application/octet-stream", id, content)
	return nil
}

func serveContent(x *exchange, mediaType string, id digest.Digest, content io.ReadSeeker) {
	header := x.w.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Docker-Content-Digest", string(id))
	header.Set("ETag", `"`+string(id)+`"`)
	http.ServeContent(x.w, x.r, "", time.Time{}, content)
}

func (s *Server) listTags(x *exchange, t target) error {
	tagged, err := s.store.Tags(x.r.Context(), t.repository)
	if err != nil {
		return err
	}
	if len(tagged) == 0 {
		return reject(http.StatusNotFound, codeNameUnknown, "%s is not in this registry", t.repository)
	}
	page, err := paginate(x, slices.Sorted(maps.Keys(tagged)))
	if err != nil {
		return err
	}
	writeJSON(x.w, http.StatusOK, "application/json", struct {
		Name string   `json:"name"`
		Tags []string `json:"tags"`
	}{t.repository, page})
	return nil
}

// listRepositories names those that have a version and that the client may read.
func (s *Server) listRepositories(x *exchange) error {
	var names []string
	for _, listing := range s.catalog.Recent(x.grant.CanPull) {
		names = append(names, listing.Repository)
	}
	slices.Sort(names)
	page, err := paginate(x, names)
	if err != nil {
		return err
	}
	writeJSON(x.w, http.StatusOK, "application/json", map[string][]string{"repositories": page})
	return nil
}

// paginate returns the part of a sorted list that the parameters n and last ask for.
func paginate(x *exchange, names []string) ([]string, error) {
	query := x.r.URL.Query()
	size, err := countParameter(query, "n", maxPage, maxPage)
	if err != nil {
		return nil, err
	}
	start, found := slices.BinarySearch(names, query.Get("last"))
	if found {
		start++
	}
	end := min(start+size, len(names))
	if size > 0 && end < len(names) {
		next := url.Values{"n": {strconv.Itoa(size)}, "last": {names[end-1]}}
		x.w.Header().Set("Link", "<"+x.r.URL.Path+"?"+next.Encode()+`>; rel="next"`)
	}
	return append([]string{}, names[start:end]...), nil
}

func countParameter(query url.Values, name string, usual, most int) (int, error) {
	if !query.Has(name) {
		return usual, nil
	}
	count, err := strconv.Atoi(query.Get(name))
	if err != nil || count < 0 {
		return 0, reject(http.StatusBadRequest, codeUnsupported, "the parameter %s must be a whole number", name)
	}
	return min(count, most), nil
}

func (s *Server) listReferrers(x *exchange, t target) error {
	subject, err := parseDigest(t.reference)
	if err != nil {
		return err
	}
	found, err := s.store.Referrers(x.r.Context(), t.repository, subject)
	if err != nil {
		return err
	}
	if wanted := x.r.URL.Query().Get("artifactType"); wanted != "" {
		found = slices.DeleteFunc(slices.Clone(found), func(d ocispec.Descriptor) bool { return d.ArtifactType != wanted })
		x.w.Header().Set("OCI-Filters-Applied", "artifactType")
	}
	writeJSON(x.w, http.StatusOK, ocispec.MediaTypeImageIndex, ocispec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: ocispec.MediaTypeImageIndex,
		Manifests: found,
	})
	return nil
}

func (s *Server) search(x *exchange) error {
	query := x.r.URL.Query()
	limit, err := countParameter(query, "limit", 20, registry.MaxSearchResults)
	if err != nil {
		return err
	}
	namespace := strings.Trim(query.Get("namespace"), "/")
	listings, total := s.catalog.Search(query.Get("q"), limit, func(repository string) bool {
		return (namespace == "" || strings.HasPrefix(repository, namespace+"/")) && x.grant.CanPull(repository)
	})
	results := registry.SearchResults{Total: total, Skills: make([]registry.SearchResult, len(listings))}
	for i, listing := range listings {
		results.Skills[i] = listing.SearchResult()
	}
	writeJSON(x.w, http.StatusOK, "application/json", results)
	return nil
}
