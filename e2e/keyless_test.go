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

const otherWorkflow = "https://github.com/acme/skills/.github/workflows/test.yml"

// configure makes the service the one that u signs and verifies with.
func (s sigstore) configure(u user) {
	testenv.WriteFiles(u.t, u.Home, map[string]string{
		".config/skillpm/config.yaml": fmt.Sprintf("trusted-root: %q\nsigning-config: %q\n", s.TrustedRoot, s.SigningConfig),
	})
}

// runOf returns u as a run of a workflow, given as URL@REF.
func (s sigstore) runOf(u user, workflow string) user {
	return u.with(signing.TokenVariable + "=" + s.CI.workflowToken(workflow))
}

// reviewer returns u logged in as testEmail.
func (s sigstore) reviewer(u user) user {
	return u.with(signing.TokenVariable + "=" + s.Login.token(claims{"email": testEmail, "email_verified": true}))
}

// policy returns the path of a policy that wants testWorkflow's signature in
// acme, and the reviewer's approval as well in acme/approved.
func (s sigstore) policy(t *testing.T, host string) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"policy.yaml": fmt.Sprintf(`
allow:
  - source: "%[1]s/acme/*"
    signers: &release [{issuer: %[2]q, identity: "%[3]s@refs/tags/*"}]
  - source: "%[1]s/acme/approved/*"
    signers: *release
    approvers: [{issuer: %[4]q, identity: %[5]q}]
`, host, s.CI.URL, testWorkflow, s.Login.URL, testEmail)})
	return filepath.Join(dir, "policy.yaml")
}

func TestKeyless(t *testing.T) {
	service := startSigstore(t)
	t.Run("browser login", func(t *testing.T) { testBrowserLogin(t, service) })
	t.Run("with cosign", func(t *testing.T) {
		test := func(t *testing.T, u user, namespace string) { testKeylessWithCosign(t, service, u, namespace) }
		onBothRegistries(t, test, "--trusted-root", service.Unlogged.TrustedRoot)
	})
	t.Run("pinning", func(t *testing.T) { testKeylessPinning(t, service) })
	t.Run("yank and promote", func(t *testing.T) {
		test := func(t *testing.T, u user, namespace string) { testKeylessYankAndPromote(t, service, u, namespace) }
		onBothRegistries(t, test, "--trusted-root", service.TrustedRoot)
	})
	t.Run("at the gate", func(t *testing.T) { testKeylessAtTheGate(t, service) })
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
	service.configure(u)
	publish := func(version, workflow string) {
		service.runOf(u, workflow+"@refs/tags/v"+version).publishGlossary(namespace, "--keyless", "--version", version)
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

	publish("1.2.0", otherWorkflow)
	wantEnding(t, project.try("skillpm", "update"), 3, "--accept-signer")
}

func testKeylessYankAndPromote(t *testing.T, service sigstore, u user, namespace string) {
	service.configure(u)
	host, _, _ := strings.Cut(namespace, "/")
	policy := service.policy(t, host)
	original, approved := namespace+"/glossary@1.0.3", namespace+"/approved/glossary@1.0.3"
	service.runOf(u, testWorkflow+"@refs/tags/v1").publishGlossary(namespace, "--keyless")

	// A workflow may yank what it published at another ref. Another workflow may not.
	later := service.runOf(u, testWorkflow+"@refs/heads/main")
	wantEnding(t, service.runOf(u, otherWorkflow+"@refs/tags/v1").try("skillpm", "yank", original, "--keyless"), 3, "would not count")
	later.run("skillpm", "yank", original, "--keyless", "--reason", "용어 오류")
	wantEnding(t, u.try("skillpm", "verify", original, "--policy", policy), 3, "yanked: 용어 오류")
	wantEnding(t, later.try("skillpm", "yank", original, "--keyless"), 0, "already")
	promote := []string{"promote", original, "--to", namespace + "/approved", "--keyless", "--policy", policy}
	wantEnding(t, service.reviewer(u).try("skillpm", promote...), 3, "yanked")
	later.run("skillpm", "yank", original, "--keyless", "--undo")

	service.reviewer(u).run("skillpm", promote...)
	wantEnding(t, service.reviewer(u).try("skillpm", promote...), 0, "already")
	wantEnding(t, u.try("skillpm", "verify", approved, "--policy", policy), 0, testEmail)
	project := u.in(t.TempDir())
	project.run("skillpm", "install", approved, "--policy", policy)

	u.run("skillpm", "trust", "add", namespace+"/approved/*", "--issuer", service.Login.URL, "--identity", testEmail)
	service.reviewer(u).run("skillpm", "yank", approved, "--keyless")
	wantEnding(t, project.try("skillpm", "verify", "--policy", policy), 3, "yanked")
}

func testKeylessAtTheGate(t *testing.T, service sigstore) {
	server := startSkillRegistry(t, "--policy", service.policy(t, "*"), "--trusted-root", service.TrustedRoot)
	u, namespace := server.member(), server.Host+"/acme"
	service.configure(u)
	must(t, os.CopyFS(filepath.Join(u.Dir, "glossary"), os.DirFS("../testdata/skills/glossary")))
	publish := func(workflow, to string) outcome {
		return service.runOf(u, workflow).try("skillpm", "publish", "glossary", "--to", to, "--keyless", "--skip-evals", "a test")
	}
	wantEnding(t, publish(otherWorkflow+"@refs/tags/v1", namespace), 3, "allow.signers")
	wantEnding(t, publish(testWorkflow+"@refs/heads/main", namespace), 3, "allow.signers")
	wantEnding(t, publish(testWorkflow+"@refs/tags/v1", namespace), 0)
	// The refused attempts left signatures behind, which must not pass for rivals.
	wantEnding(t, u.in(t.TempDir()).try("skillpm", "install", namespace+"/glossary"), 0, "release.yml")
	wantEnding(t, publish(testWorkflow+"@refs/tags/v1", namespace+"/approved"), 3, "allow.approvers")

	u.run("skillpm", "trust", "add", namespace+"/*", "--issuer", service.CI.URL, "--identity", testWorkflow)
	service.reviewer(u).run("skillpm", "promote", namespace+"/glossary", "--to", namespace+"/approved", "--keyless")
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
