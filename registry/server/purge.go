package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

// purge answers DELETE. The only thing that can be deleted is a whole release,
// named by its version or its digest, and only by an admin.
func (s *Server) purge(ctx context.Context, x *exchange, t target, entry *auditlog.Entry) (*answer, error) {
	entry.Reason = x.r.URL.Query().Get("reason")
	if registry.IsDigest(t.reference) {
		entry.Digest = t.reference
	} else {
		entry.Tag = t.reference
	}
	if !x.grant.Admin {
		return nil, deny("releases and signatures cannot be deleted; withdraw a version with `skillpm yank`, or ask an admin to purge it")
	}
	if t.kind != manifests {
		return nil, reject(http.StatusMethodNotAllowed, codeUnsupported, "only a whole release can be purged")
	}

	turn := s.store.Take(t.repository)
	defer turn.Release()
	version, id, err := s.findRelease(ctx, t)
	if err != nil {
		return nil, err
	}
	entry.Tag, entry.Digest = version, string(id)
	err = turn.Change(ctx,
		func() error { return s.store.Purge(ctx, t.repository, version, id) },
		func() error { return s.catalog.Update(ctx, t.repository) })
	return newAnswer(http.StatusAccepted), err
}

func (s *Server) findRelease(ctx context.Context, t target) (version string, id digest.Digest, err error) {
	tagged, err := s.store.Tags(ctx, t.repository)
	if err != nil {
		return "", "", err
	}
	for tag, id := range tagged {
		if gate.IsVersion(tag) && (t.reference == tag || t.reference == string(id)) {
			return tag, id, nil
		}
	}
	// Purging again finishes a purge that was cut short.
	id, err = s.store.Purged(ctx, t.repository, t.reference)
	if errors.Is(err, store.ErrNotFound) {
		return "", "", reject(http.StatusNotFound, codeManifestUnknown, "%s has no published version %s", t.repository, t.reference)
	}
	return t.reference, id, err
}
