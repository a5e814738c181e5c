package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/registry/server/token"
)

// The kinds of thing that a repository has, as they are spelled in a path.
const (
	manifests = "manifests"
	blobs     = "blobs"
	uploads   = "blobs/uploads"
	tags      = "tags"
	referrers = "referrers"
)

// target is what a path under /v2/ names: /v2/REPOSITORY/KIND/REFERENCE.
type target struct {
	repository, kind, reference string
}

// parseTarget reads a path from its end, as the reference has no slash.
func parseTarget(path string) (target, error) {
	rest, last := registry.Split(strings.TrimPrefix(path, "/v2/"))
	for _, kind := range []string{uploads, manifests, blobs, tags, referrers} {
		repository, ok := strings.CutSuffix(rest, "/"+kind)
		if !ok || last == "" && kind != uploads || kind == tags && last != "list" {
			continue
		}
		return target{repository, kind, last}, checkName(repository)
	}
	return target{}, reject(http.StatusNotFound, codeUnsupported, "there is no such endpoint")
}

func checkName(repository string) error {
	// Distribution's grammar would also let the first part be a host, in any case
	// and with a port, which the specification and the client do not.
	if len(repository) > reference.RepositoryNameTotalLengthMax || registry.CheckRepository("host/"+repository) != nil {
		return reject(http.StatusBadRequest, codeNameInvalid, "%q is not a repository's name; use lower-case letters, digits and hyphens", repository)
	}
	// Distribution routes by patterns, and must agree with parseTarget on which
	// repository is meant. A skill may still be called "tags" or "blobs".
	namespace, _ := registry.Split(repository)
	for part := range strings.SplitSeq(namespace, "/") {
		if slices.Contains([]string{manifests, blobs, tags, referrers}, part) {
			return reject(http.StatusBadRequest, codeNameInvalid, "a namespace cannot be called %q", part)
		}
	}
	return nil
}

// serveAPI answers a request under /v2/ from someone who may read something.
func (s *Server) serveAPI(x *exchange) error {
	if x.reads() {
		switch x.r.URL.Path {
		case "/v2", "/v2/":
			// Some clients send a token later only if they see the challenge here.
			x.w.Header().Set("WWW-Authenticate", challenge)
			writeJSON(x.w, http.StatusOK, "application/json", struct{}{})
			return nil
		case "/v2/_catalog":
			x.route = "catalog"
			return s.listRepositories(x)
		case registry.SearchPath:
			x.route = "search"
			return s.search(x)
		}
	}
	t, err := parseTarget(x.r.URL.Path)
	if err != nil {
		return err
	}
	if !x.reads() || t.kind == uploads {
		return s.write(x, t)
	}

	x.route = t.kind
	if !x.grant.CanPull(t.repository) {
		return deny("the token %q may not read %s", x.grant.Name, t.repository)
	}
	switch t.kind {
	case manifests:
		return s.getManifest(x, t)
	case blobs:
		return s.getBlob(x, t)
	case tags:
		return s.listTags(x, t)
	default:
		return s.listReferrers(x, t)
	}
}

// write runs a change and records it. The client hears of success only once
// the change and its line in the audit log are on disk.
func (s *Server) write(x *exchange, t target) error {
	var change func(context.Context, *exchange, target, *auditlog.Entry) (*answer, error)
	switch {
	case s.options.ReadOnly:
		return reject(http.StatusMethodNotAllowed, codeUnsupported, "this is a read-only replica; publish to the writer")
	case x.grant.Name == "":
		return unauthorized(token.ErrMissing)
	case t.kind == uploads:
		x.route, change = "upload", s.upload
	case t.kind == manifests && x.r.Method == http.MethodPut:
		x.route, change = "push", s.putManifest
	case x.r.Method == http.MethodDelete:
		x.route, change = "purge", s.purge
	default:
		return reject(http.StatusMethodNotAllowed, codeUnsupported, "%s is not allowed here", x.r.Method)
	}

	var result *answer
	var failure error
	entry := auditlog.Entry{Action: x.route, Token: x.grant.Name, Address: x.address(), Repository: t.repository}
	err := auditlog.Record(s.options.DataDir, entry, func(entry *auditlog.Entry) {
		if x.grant.CanPush(t.repository) {
			// A client that hangs up must not leave a change half made.
			result, failure = change(context.WithoutCancel(x.r.Context()), x, t, entry)
		} else {
			failure = deny("the token %q may not write to %s", x.grant.Name, t.repository)
		}
		if failure != nil {
			entry.Status, entry.Error = rejectionOf(failure).status, failure.Error()
		} else {
			entry.Status = result.status
		}
	})
	if err := errors.Join(failure, err); err != nil {
		return err
	}
	result.send(x.w)
	return nil
}
