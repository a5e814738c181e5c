// Package web is skillpm's one HTTP client.
//
// A request made through it cannot hang: connecting has a deadline, and so has
// every pause in sending or receiving, however long the whole transfer takes.
// A busy server (429 or 5xx) is asked again a few times; a dead one is not.
// Credentials stay with the host and port they were meant for, and plain HTTP
// is spoken only where [AllowsPlainHTTP] says so.
//
// HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose a proxy. SSL_CERT_FILE names
// certificate authorities to trust, on every system.
package web

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
)

const maxRedirects = 10

// NewClient returns a client that may speak plain HTTP to loopback and to the
// given hosts. It is cheap: nothing is loaded before the first request.
func NewClient(plainHTTP []string) *http.Client {
	return &http.Client{Transport: newTransport(plainHTTP), CheckRedirect: checkRedirect}
}

// Get fetches a URL. Any status but 200 is a [*StatusError].
func Get(ctx context.Context, client *http.Client, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, Cause(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, Cause(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, &StatusError{Host: response.Request.URL.Host, Code: response.StatusCode}
	}
	return response, nil
}

// AllowsPlainHTTP reports whether host, which may have a port, can be reached
// without TLS: it is loopback, or the user listed it. A listed host without a
// port stands for all of its ports.
func AllowsPlainHTTP(host string, listed []string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil && address.IsLoopback() {
		return true
	}
	return strings.EqualFold(name, "localhost") || slices.ContainsFunc(listed, func(entry string) bool {
		return strings.EqualFold(entry, host) || strings.EqualFold(entry, name)
	})
}

// checkRedirect is stricter than net/http, which passes credentials on to
// subdomains and to other ports.
func checkRedirect(next *http.Request, via []*http.Request) error {
	previous := via[len(via)-1].URL
	if len(via) >= maxRedirects {
		return fault.New("%s redirects more than %d times", via[0].URL.Host, maxRedirects)
	}
	if previous.Scheme == "https" && next.URL.Scheme != "https" {
		return fault.New("%s redirects from HTTPS to plain HTTP, which is not followed", previous.Host)
	}
	if slices.ContainsFunc(via, func(hop *http.Request) bool { return !strings.EqualFold(hop.URL.Host, next.URL.Host) }) {
		next.Header.Del("Authorization")
		next.Header.Del("Cookie")
	}
	next.Header.Del("Referer") // The previous URL's query may hold a token.
	return nil
}
