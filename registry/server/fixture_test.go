package server_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/registry/server/token"
	"github.com/skillpm/skillpm/signing"
)

type (
	Skill   = servertest.Skill
	Release = servertest.Release
)

// fixture is a running registry, and a client that may publish anywhere in it.
type fixture struct {
	servertest.Client
	t       *testing.T
	options server.Options
	stop    func()
}

func start(t *testing.T, options server.Options) *fixture {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	f := &fixture{t: t, options: options}
	f.open()
	f.Client = f.with(token.Grant{Push: []string{token.Everything}})
	return f
}

func (f *fixture) open() {
	f.t.Helper()
	registry, err := server.Open(f.t.Context(), f.options)
	must(f.t, err)
	web := httptest.NewServer(registry)
	f.URL = web.URL
	f.stop = sync.OnceFunc(func() {
		web.Close()
		must(f.t, registry.Close())
	})
	f.t.Cleanup(f.stop)
}

// with returns a client with a new token.
func (f *fixture) with(grant token.Grant) servertest.Client {
	f.t.Helper()
	if grant.Name == "" {
		grant.Name = rand.Text()
	}
	secret, err := token.In(f.options.DataDir).Create(grant)
	must(f.t, err)
	return servertest.Client{URL: f.URL, Token: secret}
}

func (f *fixture) stranger() servertest.Client { return servertest.Client{URL: f.URL} }
func (f *fixture) admin() servertest.Client    { return f.with(token.Grant{Admin: true}) }

func (f *fixture) reader() servertest.Client {
	return f.with(token.Grant{Pull: []string{token.Everything}})
}

func (f *fixture) publish(skill Skill) *Release {
	f.t.Helper()
	release := pack(f.t, skill)
	must(f.t, f.Publish(release))
	return release
}

// storage returns the path of something in the storage folder.
func (f *fixture) storage(path string) string {
	return filepath.Join(f.options.DataDir, "storage", filepath.FromSlash(path))
}

func pack(t *testing.T, skill Skill) *Release {
	t.Helper()
	release, err := skill.Pack()
	must(t, err)
	return release
}

func newKey(t *testing.T) *signing.PrivateKey {
	t.Helper()
	key, err := signing.GenerateKey()
	must(t, err)
	return key
}

func sign(t *testing.T, release *Release, key *signing.PrivateKey, predicate signing.Predicate) []byte {
	t.Helper()
	bundle, err := release.Sign(key, predicate)
	must(t, err)
	return bundle
}

// withPolicy returns options with a policy, beside which each key is NAME.pub.
func withPolicy(t *testing.T, policy string, keys map[string]*signing.PrivateKey) server.Options {
	t.Helper()
	dir := t.TempDir()
	for name, key := range keys {
		must(t, os.WriteFile(filepath.Join(dir, name+".pub"), []byte(key.Public().PEM()), 0o600))
	}
	file := filepath.Join(dir, "policy.yaml")
	must(t, os.WriteFile(file, []byte(policy), 0o600))
	return server.Options{Policies: []string{file}, Host: "skills.example.com"}
}

// search returns the repositories that a query finds, with spaces between.
func search(t *testing.T, client servertest.Client, query string) string {
	t.Helper()
	var names []string
	for _, result := range decode[registry.SearchResults](t, client.Get(registry.SearchPath+"?q="+url.QueryEscape(query))).Skills {
		names = append(names, result.Repository)
	}
	return strings.Join(names, " ")
}

func decode[T any](t *testing.T, response servertest.Response) (value T) {
	t.Helper()
	expect(t, response, http.StatusOK)
	must(t, json.Unmarshal([]byte(response.Body), &value))
	return value
}

// expect checks a response, or the error that is one, for a status and some phrases.
func expect(t *testing.T, outcome error, status int, phrases ...string) {
	t.Helper()
	response, ok := errors.AsType[servertest.Response](outcome)
	if !ok || response.Status != status {
		t.Fatalf("got %.600v, want status %d", outcome, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(response.Body, phrase) {
			t.Errorf("the answer lacks %q:\n%.3000s", phrase, response.Body)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
