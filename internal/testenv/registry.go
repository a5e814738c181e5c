package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/distribution/distribution/v3/configuration"
	"github.com/distribution/distribution/v3/registry/handlers"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/filesystem" // the storage that registryConfig names
	"github.com/sirupsen/logrus"
)

// Auth is how a registry asks for credentials.
type Auth string

// The kinds of [Auth].
const (
	Anonymous Auth = ""
	Basic     Auth = "basic"  // a password with every request, as htpasswd has it
	Bearer    Auth = "bearer" // a token from a token service, as GHCR and Docker Hub have it
)

// The one account that a registry with [Auth] knows.
const (
	Username = "tester"
	Password = "open-sesame"
)

const registryConfig = `
version: 0.1
http: {secret: test}
storage:
  filesystem: {rootdirectory: %q}
  maintenance: {uploadpurging: {enabled: false}}
`

// ServeRegistry starts an empty OCI registry: the real CNCF distribution, which
// like most hosted ones has no Referrers API and does not delete.
func ServeRegistry(t T, auth Auth) *Server {
	t.Helper()
	return Serve(t, RegistryHandler(t, auth))
}

// RegistryHandler is the handler of [ServeRegistry], for a test to wrap.
func RegistryHandler(t T, auth Auth) http.Handler {
	t.Helper()
	storage, err := os.MkdirTemp("", "registry")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(storage)) })
	config, err := configuration.Parse(strings.NewReader(fmt.Sprintf(registryConfig, storage)))
	check(t, err)
	logrus.SetOutput(io.Discard) // distribution logs through the global logger
	registry := handlers.NewApp(context.Background(), config)
	t.Cleanup(func() { check(t, registry.Shutdown()) })

	switch auth {
	case Anonymous:
		return registry
	case Basic:
		return requireBasic(registry)
	case Bearer:
		return requireBearer(registry)
	}
	t.Fatalf("unknown auth %q", auth)
	return nil
}

func requireBasic(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != Username || password != Password {
			challenge(w, `Basic realm="test"`)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// requireBearer follows distribution's token protocol, with one token that is
// good for every scope.
func requireBearer(next http.Handler) http.Handler {
	token := rand.Text()
	routes := http.NewServeMux()
	routes.Handle("GET /token", requireBasic(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"token":%q}`, token)
	})))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			challenge(w, fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.Host))
			return
		}
		next.ServeHTTP(w, r)
	})
	return routes
}

func challenge(w http.ResponseWriter, scheme string) {
	w.Header().Set("WWW-Authenticate", scheme)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusUnauthorized)
	fmt.Fprint(w, `{"errors":[{"code":"UNAUTHORIZED","message":"authentication required"}]}`)
}
