//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/signing"
)

func TestKeyless(t *testing.T) {
	service := startSigstore(t)
	t.Run("browser login", func(t *testing.T) { testBrowserLogin(t, service) })
}

// clicker opens each address that it is shown.
type clicker struct{}

func (clicker) Write(text []byte) (int, error) {
	for word := range strings.FieldsSeq(string(text)) {
		if strings.HasPrefix(word, "http://127.0.0.1:") {
			go func() {
				if response, err := http.Get(word); err == nil {
					response.Body.Close()
				}
			}()
		}
	}
	return len(text), nil
}

// The binary offers a login only on a terminal, so this goes through the package.
func testBrowserLogin(t *testing.T, service sigstore) {
	path := t.TempDir()
	for _, opener := range []string{"xdg-open", "open"} {
		must(t, os.WriteFile(filepath.Join(path, opener), []byte("#!/bin/sh\n"), 0o755))
	}
	t.Setenv("PATH", path)
	for _, name := range []string{signing.TokenVariable, "GITHUB_ACTIONS", "ACTIONS_ID_TOKEN_REQUEST_URL"} {
		t.Setenv(name, "")
	}
	private := &signing.Sigstore{TrustedRoot: service.TrustedRoot, SigningConfig: service.SigningConfig}
	credential, err := signing.NewKeyless(private, &signing.Browser{In: io.MultiReader(), Out: clicker{}})
	must(t, err)

	for _, name := range []string{"notes", "glossary"} {
		archive := digest.FromString(name).String()
		bundle, err := credential.Sign(t.Context(), signing.Subjects{Archive: archive}, signing.Release{Name: name, Version: "1.0.0"})
		must(t, err)
		statement, err := (&signing.Verifier{Sigstore: private}).Verify(t.Context(), bundle, archive)
		must(t, err)
		if want := (signing.Signer{Issuer: service.Login.URL, Identity: testEmail}); statement.Signer != want {
			t.Errorf("signed by %s, want %s", statement.Signer, want)
		}
	}
	logins := slices.DeleteFunc(service.Login.TakeRequests(), func(request string) bool { return !strings.Contains(request, "/authorize") })
	if len(logins) != 1 {
		t.Errorf("two signatures took %d logins", len(logins))
	}
}
