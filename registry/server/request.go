package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/felixge/httpsnoop"

	"github.com/skillpm/skillpm/registry/server/token"
)

// exchange is one request on its way through the server.
type exchange struct {
	w     http.ResponseWriter
	r     *http.Request
	route string // a label for logs and metrics, from a small fixed set
	grant token.Grant
}

func (x *exchange) address() string {
	host, _, _ := net.SplitHostPort(x.r.RemoteAddr)
	return host
}

// client names who is asking, for limits.
func (x *exchange) client() string {
	if x.grant.Name != "" {
		return "token " + x.grant.Name
	}
	return x.address()
}

func (x *exchange) reads() bool {
	return x.r.Method == http.MethodGet || x.r.Method == http.MethodHead
}

// ServeHTTP answers a request, logs it and counts it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{r: r, route: "other"}
	var failure error
	outcome := httpsnoop.CaptureMetricsFn(w, func(w http.ResponseWriter) {
		x.w = w
		if failure = s.serve(x); failure != nil {
			writeError(w, failure)
		}
	})
	s.metrics.observe(x, outcome)

	level := slog.LevelInfo
	switch {
	case outcome.Code >= http.StatusInternalServerError:
		level = slog.LevelError
	case x.route == "health":
		level = slog.LevelDebug
	}
	if !s.log.Enabled(r.Context(), level) {
		return
	}
	// The query is left out: it may hold what someone searched for.
	attributes := []slog.Attr{
		slog.String("method", r.Method),
		slog.String("path", r.URL.Path),
		slog.Int("status", outcome.Code),
		slog.Int64("bytes", outcome.Written),
		slog.Int64("microseconds", outcome.Duration.Microseconds()),
		slog.String("address", x.address()),
		slog.String("token", x.grant.Name),
	}
	if failure != nil {
		attributes = append(attributes, slog.String("error", failure.Error()))
	}
	s.log.LogAttrs(r.Context(), level, "request", attributes...)
}

func (s *Server) serve(x *exchange) error {
	// Whatever a package holds, a browser must not take it for a page of this
	// site. The site's own pages replace this policy.
	x.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	x.w.Header().Set("X-Content-Type-Options", "nosniff")

	target := x.r.URL.Path
	if target == "/healthz" || target == "/readyz" {
		x.route = "health"
		return s.health(x)
	}
	// Every guard below reads the path once, so each thing has one spelling.
	if clean := path.Clean(target); !strings.HasPrefix(target, "/") || target != clean && target != strings.TrimSuffix(clean, "/")+"/" {
		return reject(http.StatusBadRequest, codeUnsupported, "the path is not in its simplest form")
	}

	isAPI := target == "/v2" || strings.HasPrefix(target, "/v2/")
	isPage := !isAPI && target != "/metrics"
	grant, unidentified := s.guard.Identify(x.r, isPage)
	if unidentified != nil && !errors.Is(unidentified, token.ErrMissing) && !errors.Is(unidentified, token.ErrInvalid) {
		return unidentified
	}
	x.grant = grant
	release, err := s.limits.admit(x)
	if err != nil {
		return err
	}
	defer release()

	switch {
	case isPage:
		x.route = "page"
		s.site.Serve(x.w, x.r, grant, unidentified == nil)
		return nil
	case isAPI:
		x.w.Header().Set("Docker-Distribution-API-Version", "registry/2.0")
	}
	if unidentified != nil {
		return unauthorized(unidentified)
	}
	if isAPI {
		return s.serveAPI(x)
	}
	x.route = "metrics"
	s.metrics.handler.ServeHTTP(x.w, x.r)
	return nil
}

// health says that the process is alive or, for /readyz, that its storage answers too.
func (s *Server) health(x *exchange) error {
	if x.r.URL.Path == "/readyz" {
		ctx, cancel := context.WithTimeout(x.r.Context(), 3*time.Second)
		defer cancel()
		if err := s.store.Ping(ctx); err != nil {
			return fmt.Errorf("%w: %w", reject(http.StatusServiceUnavailable, codeUnavailable, "the storage cannot be read"), err)
		}
	}
	fmt.Fprintln(x.w, "ok")
	return nil
}
