package signing

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

const requestTimeout = 30 * time.Second

// Sigstore is the service behind keyless signatures: the public one, unless
// files describe a private one. It loads nothing until a keyless signature is
// made or met. Set its fields before the first use.
type Sigstore struct {
	// TrustedRoot is the path of a trusted_root.json.
	TrustedRoot string
	// SigningConfig is the path of a signing_config.json, which says where
	// that root's servers are. Only signing needs it.
	SigningConfig string
	// CacheDir keeps the public service's metadata. If "", none is kept.
	CacheDir string
	// Offline forbids every request.
	Offline bool
	// Transport makes the requests. If nil, it is http.DefaultTransport.
	Transport http.RoundTripper

	mutex   sync.Mutex
	root    *root.TrustedRoot
	err     error
	expires time.Time // of root and err
}

// trustedRoot remembers its answer, so that many bundles cost one load. It
// forgets in time, since a server outlives both outages and rotated keys.
func (s *Sigstore) trustedRoot(ctx context.Context) (*root.TrustedRoot, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Now().Before(s.expires) {
		return s.root, s.err
	}
	s.root, s.err = s.loadRoot(ctx)
	switch {
	case s.err == nil:
		s.expires = time.Now().Add(time.Hour)
	case ctx.Err() == nil: // one caller's giving up says nothing to the next
		s.expires = time.Now().Add(time.Minute)
	}
	return s.root, s.err
}

func (s *Sigstore) loadRoot(ctx context.Context) (*root.TrustedRoot, error) {
	data, err := s.read(ctx, s.TrustedRoot, "trusted_root.json")
	if err != nil {
		return nil, err
	}
	trusted, err := root.NewTrustedRootFromJSON(data)
	if err != nil {
		return nil, fault.New("%s is not a Sigstore trusted root: %w", cmp.Or(s.TrustedRoot, "the public root"), err).
			Hint("`cosign trusted-root create` writes one")
	}
	return trusted, nil
}

func (s *Sigstore) signingConfig(ctx context.Context) (*root.SigningConfig, error) {
	data, err := s.read(ctx, s.SigningConfig, "signing_config.v0.2.json")
	if err != nil {
		return nil, err
	}
	config, err := root.NewSigningConfigFromJSON(data)
	if err != nil {
		return nil, fault.New("%s is not a Sigstore signing config: %w", cmp.Or(s.SigningConfig, "the public config"), err).
			Hint("`cosign signing-config create` writes one")
	}
	return config, nil
}

// read returns the file at path or, if path is "", the public service's target.
func (s *Sigstore) read(ctx context.Context, path, target string) ([]byte, error) {
	if path != "" {
		data, err := yamlfile.Read(path)
		if err != nil {
			return nil, err
		}
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		return data, err
	}
	download := fetcher.NewDefaultFetcher()
	download.SetHTTPClient(s.client(ctx))
	options := tuf.DefaultOptions().WithFetcher(download).WithCachePath(s.CacheDir).WithCacheValidity(1)
	options.DisableLocalCache = s.CacheDir == ""
	options.ForceCache = s.Offline

	var data []byte
	client, err := tuf.New(options)
	if err == nil {
		data, err = client.GetTarget(target)
	}
	switch {
	case err == nil:
		return data, nil
	case s.Offline:
		return nil, fault.New("Sigstore's %s is not in the cache, or has expired", target).
			Hint("run the command once without --offline, or set trusted-root in your config.yaml")
	}
	return nil, fault.New("fetching Sigstore's %s: %w", target, err).
		Hint("check the network, or set trusted-root in your config.yaml")
}

// client returns an HTTP client that ends with ctx, since the TUF library
// takes no context, and that sends nothing when offline.
func (s *Sigstore) client(ctx context.Context) *http.Client {
	next := s.Transport
	if next == nil {
		next = http.DefaultTransport
	}
	return &http.Client{Timeout: requestTimeout, Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
		if s.Offline {
			return nil, errors.New("skillpm is offline")
		}
		bound, cancel := context.WithCancel(request.Context())
		context.AfterFunc(ctx, cancel)
		return next.RoundTrip(request.WithContext(bound))
	})}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
