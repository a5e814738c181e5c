//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/signing"
)

func TestKeyless(t *testing.T) {
	service := startSigstore(t)
	t.Run("browser login", func(t *testing.T) { testBrowserLogin(t, service) })
	t.Run("with cosign", func(t *testing.T) {
		test := func(t *testing.T, u user, namespace string) { testKeylessWithCosign(t, service, u, namespace) }
		onBothRegistries(t, test, "--trusted-root", service.Unlogged.TrustedRoot)
	})
	t.Run("pinning", func(t *testing.T) { testKeylessPinning(t, service) })
}

func testKeylessWithCosign(t *testing.T, service sigstore, u user, namespace string) {
	release, run := namespace+"/glossary:1.0.3", testWorkflow+"@refs/tags/v1.0.3"
	verify := func(issuer, identity string) outcome {
		return u.try("skillpm", "verify", release, "--trusted-root", service.TrustedRoot, "--issuer", issuer, "--identity", identity)
	}

	// When signing fails, no version appears.
	stale := u.with(signing.TokenVariable + "=" + service.CI.token(claims{"exp": 1}))
	publish := slices.Concat([]string{"publish", "glossary", "--to", namespace, "--skip-evals", "a test", "--keyless"}, service.flags())
	wantEnding(t, stale.try("skillpm", publish...), 1, "getting a certificate")
	wantEnding(t, verify(service.CI.URL, run), 1)

	u.with(service.CI.job(run)...).run("skillpm", publish...)
	wantEnding(t, verify(service.CI.URL, testWorkflow+"@refs/tags/*"), 0, testWorkflow)
	wantEnding(t, verify(service.CI.URL, testWorkflow+"@refs/heads/main"), 3)
	wantEnding(t, verify(service.Login.URL, run), 3)
	wantEnding(t, u.try("skillpm", "verify", release, "--offline", "--issuer", service.CI.URL, "--identity", run), 3, "could not be checked")
	u.run("cosign", "verify", "--trusted-root", service.TrustedRoot, "--insecure-ignore-sct", "--use-signed-timestamps",
		"--certificate-oidc-issuer", service.CI.URL, "--certificate-identity", run, release)

	// cosign 3.0 offers Rekor v2 a kind of entry that it no longer takes, so it
	// signs with a timestamp alone. Only a root that names no log accepts that.
	token := service.Login.token(claims{"email": testEmail, "email_verified": true})
	u.run("cosign", slices.Concat([]string{"sign", "--yes", "--identity-token", token, release}, service.Unlogged.flags())...)
	wantEnding(t, verify(service.Login.URL, testEmail), 3)
	wantEnding(t, u.try("skillpm", "verify", release, "--trusted-root", service.Unlogged.TrustedRoot,
		"--issuer", service.Login.URL, "--identity", testEmail), 0, testEmail)
}

func testKeylessPinning(t *testing.T, service sigstore) {
	u, namespace := newUser(t), startDockerRegistry(t)+"/acme"
	must(t, os.CopyFS(filepath.Join(u.Dir, "glossary"), os.DirFS("../testdata/skills/glossary")))
	testenv.WriteFiles(t, u.Home, map[string]string{
		".config/skillpm/config.yaml": fmt.Sprintf("trusted-root: %q\nsigning-config: %q\n", service.TrustedRoot, service.SigningConfig),
	})
	publish := func(version, workflow string) {
		job := u.with(signing.TokenVariable + "=" + service.CI.workflowToken(workflow+"@refs/tags/v"+version))
		job.publishGlossary(namespace, "--keyless", "--version", version)
	}
	project := u.in(t.TempDir())

	publish("1.0.0", testWorkflow)
	project.run("skillpm", "install", namespace+"/glossary@^1")
	publish("1.1.0", testWorkflow)
	wantEnding(t, project.try("skillpm", "update"), 0, "1.1.0")
	lock, err := os.ReadFile(filepath.Join(project.Dir, "skills.lock"))
	if err != nil || !strings.Contains(string(lock), testWorkflow) || strings.Contains(string(lock), "@refs/") {
		t.Errorf("the lock does not pin the workflow alone: %v\n%s", err, lock)
	}
	project.run("skillpm", "verify", "--offline")

	publish("1.2.0", strings.Replace(testWorkflow, "release.yml", "test.yml", 1))
	wantEnding(t, project.try("skillpm", "update"), 3, "--accept-signer")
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
