package registry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

// A host sends requests to one registry. It learns from the first answer how
// the registry wants to be spoken to, so that parallel requests need not each
// be turned away to find out.
type host struct {
	name      string
	plainHTTP bool
	network   http.RoundTripper
	auth      *auth.Client

	// A public registry asks for credentials only on the first write.
	firstRead, firstWrite scout

	hasEmptyConfig atomic.Pointer[string] // a repository to mount that blob from
	wantsTLS       atomic.Bool            // although plain HTTP is allowed
	challenge      atomic.Pointer[string] // its Bearer challenge, less the scope
	credentialErr  atomic.Pointer[error]  // why stored credentials could not be read
}

func (c *Client) newHost(name string, lookup func() (auth.Credential, error)) *host {
	h := &host{name: name, plainHTTP: web.AllowsPlainHTTP(name, c.plainHTTP), network: c.web.Transport}
	credential := sync.OnceValue(func() auth.Credential {
		// A broken credential helper must not stop the reading of public
		// skills, so its failure is told only if access is then denied.
		credential, err := lookup()
		if err != nil {
			h.credentialErr.Store(&err)
		}
		return credential
	})
	h.auth = &auth.Client{
		Client:   &http.Client{Transport: h, CheckRedirect: c.web.CheckRedirect},
		Cache:    auth.NewCache(),
		ClientID: "skillpm",
		Credential: func(_ context.Context, asking string) (auth.Credential, error) {
			if !h.is(asking) {
				return auth.EmptyCredential, nil
			}
			return credential(), nil
		},
	}
	return h
}

// is reports whether a URL's host is this registry, and not somewhere that a
// Link or Location header of its pointed to.
func (h *host) is(address string) bool {
	return strings.EqualFold(address, h.name) || h.name == "docker.io" && address == "registry-1.docker.io"
}

func (h *host) registry() (*remote.Registry, error) {
	server, err := remote.NewRegistry(h.name)
	if err != nil || h.name == "" {
		return nil, fault.New("%q is not a registry's host", h.name).Hint("write HOST or HOST:PORT, such as ghcr.io")
	}
	server.Client, server.PlainHTTP = h, h.plainHTTP
	return server, nil
}

// apiRequest is the context key for the URL of a request to the registry's
// API, which tells it apart from the token requests and redirects it causes.
type apiRequest struct{}

// Do implements [remote.Client].
func (h *host) Do(request *http.Request) (*http.Response, error) {
	if body, ok := request.Body.(rewindable); ok {
		request.GetBody = body.again
	}
	first := &h.firstWrite
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		first = &h.firstRead
	}
	return first.do(request.Context(), func() (*http.Response, error) {
		response, err := h.send(request)
		if err == nil && request.Method == http.MethodGet && h.plainHTTP && asksForTLS(response) && !h.wantsTLS.Swap(true) {
			response.Body.Close()
			return h.send(request)
		}
		return response, err
	})
}

func (h *host) send(request *http.Request) (*http.Response, error) {
	address := *request.URL
	if h.wantsTLS.Load() {
		address.Scheme = "https"
	}
	request = request.WithContext(context.WithValue(request.Context(), apiRequest{}, address.String()))
	request.URL = &address
	return h.auth.Do(request)
}

// asksForTLS recognises how Go, nginx and Apache answer plain HTTP on a TLS port.
func asksForTLS(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return false
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 8<<10))
	response.Body = io.NopCloser(bytes.NewReader(text))
	return bytes.Contains(text, []byte("HTTPS"))
}

// RoundTrip runs beneath the authenticating client. A Bearer registry wants a
// token for each repository, and that client only fetches one when challenged.
// Repeating the known challenge here saves a round trip a repository.
func (h *host) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Context().Value(apiRequest{}) != request.URL.String() || request.Header.Get("Authorization") != "" || !h.is(request.URL.Host) {
		return h.network.RoundTrip(request)
	}
	if challenge := h.challenge.Load(); challenge != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		header := http.Header{"Www-Authenticate": {*challenge}}
		return &http.Response{StatusCode: http.StatusUnauthorized, Header: header, Body: http.NoBody, Request: request}, nil
	}
	response, err := h.network.RoundTrip(request)
	// A registry that challenges only writes may give no token to a stranger.
	if err == nil && response.StatusCode == http.StatusUnauthorized && request.Method == http.MethodGet {
		if challenge := response.Header.Get("Www-Authenticate"); strings.HasPrefix(challenge, "Bearer ") {
			h.challenge.Store(new(withoutScope(challenge)))
		}
	}
	return response, err
}

func withoutScope(challenge string) string {
	before, scope, found := strings.Cut(challenge, `scope="`)
	if !found {
		return challenge
	}
	_, after, _ := strings.Cut(scope, `"`)
	return before + `scope=""` + after
}

// A scout lets one request go ahead of the rest.
type scout struct {
	once sync.Once
	back chan struct{}
	err  error
}

func (s *scout) do(ctx context.Context, send func() (*http.Response, error)) (*http.Response, error) {
	leads := false
	s.once.Do(func() { leads, s.back = true, make(chan struct{}) })
	if leads {
		defer close(s.back)
		response, err := send()
		s.err = err
		return response, err
	}
	select {
	case <-s.back:
		return send()
	default:
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.back:
	}
	if errors.Is(s.err, web.ErrUnreachable) {
		return nil, s.err // Those who waited do not sit through the same timeout again.
	}
	return send()
}

// A rewindable is an upload that can be sent again after a challenge or a 503.
type rewindable struct{ *io.SectionReader }

func (rewindable) Close() error { return nil }

func (r rewindable) again() (io.ReadCloser, error) {
	return rewindable{io.NewSectionReader(r.Outer())}, nil
}
