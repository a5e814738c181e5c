package registry_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry"
)

func countPrefix(requests []string, prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(requests), func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

func TestParallelRequestsAreChallengedOnce(t *testing.T) {
	for _, auth := range []testenv.Auth{testenv.Basic, testenv.Bearer} {
		t.Run(string(auth), func(t *testing.T) {
			testenv.UseHome(t)
			t.Setenv("PATH", "") // No keychain helper is to be found.
			server := testenv.ServeRegistry(t, auth)
			client := registry.NewClient(nil)
			_, err := must(client.Repository(server.Host + "/a")).Versions(t.Context())
			if !errors.Is(err, registry.ErrDenied) || !strings.Contains(fault.HintOf(err), "skillpm login "+server.Host) {
				t.Fatalf("got %v, with the hint %q", err, fault.HintOf(err))
			}
			must(client.Login(t.Context(), server.Host, testenv.Username, testenv.Password))

			const repositories = 20
			client = registry.NewClient(nil)
			server.TakeRequests()
			var group sync.WaitGroup
			for i := range repositories {
				group.Go(func() {
					_, err := must(client.Repository(fmt.Sprintf("%s/skill-%d", server.Host, i))).Versions(t.Context())
					if !errors.Is(err, registry.ErrNotFound) {
						t.Error(err)
					}
				})
			}
			group.Wait()
			if requests := server.TakeRequests(); countPrefix(requests, "GET /v2/") != repositories+1 {
				t.Errorf("made the requests %q", requests)
			}

			repository := must(client.Repository(server.Host + "/notes"))
			if _, err := repository.Manifest(registry.ForPush(t.Context(), repository.Name()), "1.0.0"); !errors.Is(err, registry.ErrNotFound) {
				t.Error(err)
			}
			server.TakeRequests()
			check(t, repository.Push(t.Context(), newArtifact("1.0.0"), config, bytes.NewReader(archive)))
			if requests := server.TakeRequests(); countPrefix(requests, "GET /token") > 0 {
				t.Errorf("the push fetched another token: %q", requests)
			}
		})
	}
}

func TestCredentialHelperRunsOnceAndOnlyIfAsked(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the helper is a shell script")
	}
	home := testenv.UseHome(t)
	calls := filepath.Join(home, "calls")
	testenv.WriteFiles(t, home, map[string]string{
		"docker/config.json": `{"credsStore": "test"}`,
		"bin/docker-credential-test": fmt.Sprintf("#!/bin/sh\necho $1 >> '%s'\necho '{\"Username\":%q,\"Secret\":%q}'\n",
			calls, testenv.Username, testenv.Password),
	})
	check(t, os.Chmod(filepath.Join(home, "bin", "docker-credential-test"), 0o700))
	t.Setenv("DOCKER_CONFIG", filepath.Join(home, "docker"))
	t.Setenv("PATH", filepath.Join(home, "bin"))

	client, private := registry.NewClient(nil), testenv.ServeRegistry(t, testenv.Bearer).Host
	for _, name := range []string{testenv.ServeRegistry(t, testenv.Anonymous).Host + "/a", private + "/a", private + "/b"} {
		if _, err := must(client.Repository(name)).Versions(t.Context()); !errors.Is(err, registry.ErrNotFound) {
			t.Error(err)
		}
	}
	if got := string(must(os.ReadFile(calls))); got != "get\n" {
		t.Errorf("the helper was called for %q", got)
	}

	t.Setenv("PATH", "")
	_, err := must(registry.NewClient(nil).Repository(private + "/a")).Versions(t.Context())
	if !errors.Is(err, registry.ErrDenied) || !strings.Contains(err.Error(), "docker-credential-test") {
		t.Errorf("a missing helper gave %v", err)
	}
}

func TestLoginNoticesAWrongPasswordOnAPublicRegistry(t *testing.T) {
	testenv.UseHome(t)
	t.Setenv("PATH", "")
	server := testenv.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, offered := r.BasicAuth(); offered && password != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	if _, err := registry.NewClient(nil).Login(t.Context(), server.Host, "me", "wrong"); !errors.Is(err, registry.ErrDenied) {
		t.Errorf("got %v", err)
	}
	must(registry.NewClient(nil).Login(t.Context(), server.Host, "me", "right"))
}

func TestLoopbackRegistryMayUseTLS(t *testing.T) {
	home := testenv.UseHome(t)
	server := httptest.NewUnstartedServer(testenv.RegistryHandler(t, testenv.Anonymous))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	testenv.WriteFiles(t, home, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	t.Setenv("SSL_CERT_FILE", filepath.Join(home, "ca.pem"))

	repository := must(registry.NewClient(nil).Repository(server.Listener.Addr().String() + "/notes"))
	if _, err := repository.Versions(t.Context()); !errors.Is(err, registry.ErrNotFound) {
		t.Fatal(err)
	}
	check(t, repository.Push(t.Context(), newArtifact("1.0.0"), config, bytes.NewReader(archive)))
}
