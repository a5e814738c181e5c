package server

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
)

// answer is a response that has not been sent yet. Those to writes are tiny.
type answer struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func newAnswer(status int) *answer { return &answer{status: status, header: http.Header{}} }

func (a *answer) Header() http.Header            { return a.header }
func (a *answer) Write(data []byte) (int, error) { return a.body.Write(data) }
func (a *answer) WriteHeader(status int)         { a.status = cmp.Or(a.status, status) }

func (a *answer) succeeded() bool { return a.status < http.StatusMultipleChoices }

func (a *answer) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
	_, _ = a.body.WriteTo(w) // it fails only if the client has gone
}

// delegate has distribution handle a request. Its objections to the request are
// an answer like any other, but its own failures are errors.
func (s *Server) delegate(ctx context.Context, r *http.Request) (*answer, error) {
	result := newAnswer(0)
	s.store.Protocol().ServeHTTP(result, r.WithContext(ctx))
	result.WriteHeader(http.StatusOK)
	if result.status >= http.StatusInternalServerError {
		return nil, fmt.Errorf("storage: %s", bytes.TrimSpace(result.body.Bytes()))
	}
	return result, nil
}
