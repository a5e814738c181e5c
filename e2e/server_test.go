//go:build e2e

package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry/server/servertest"
)

// A skillRegistry is a running skillpm-registry.
type skillRegistry struct {
	servertest.Client // with a token that may publish anywhere
	Host, Data        string
	admin             user
}

// newSkillRegistry prepares a data folder and an address, and starts nothing.
func newSkillRegistry(t *testing.T) *skillRegistry {
	t.Helper()
	r := &skillRegistry{Host: freeAddress(t), Data: t.TempDir(), admin: newUser(t)}
	r.URL, r.Token = "http://"+r.Host, r.newToken("ci", "--push", "**")
	return r
}

func startSkillRegistry(t *testing.T, flags ...string) *skillRegistry {
	t.Helper()
	r := newSkillRegistry(t)
	r.start(flags...)
	return r
}

func (r *skillRegistry) serveArguments(flags ...string) []string {
	return append([]string{"serve", "--data", r.Data, "--addr", r.Host, "--log-level", "warn"}, flags...)
}

func (r *skillRegistry) start(flags ...string) {
	r.admin.t.Helper()
	r.admin.serve(r.URL+"/healthz", "skillpm-registry", r.serveArguments(flags...)...)
}

func (r *skillRegistry) newToken(name string, flags ...string) string {
	r.admin.t.Helper()
	return strings.TrimSpace(r.admin.run("skillpm-registry", append([]string{"token", "create", "--data", r.Data, "--name", name}, flags...)...))
}

// member returns a user who is logged in to the registry.
func (r *skillRegistry) member(programs ...string) user {
	r.admin.t.Helper()
	u := newUser(r.admin.t, programs...)
	r.logIn(u)
	return u
}

func (r *skillRegistry) logIn(u user) {
	u.t.Helper()
	u.Stdin = r.Token
	u.run("skillpm", "login", r.Host, "-u", "anyone", "--password-stdin")
}

// publishSamples publishes meeting-notes and glossary under acme, signed with author.key.
func (r *skillRegistry) publishSamples(u user) {
	u.t.Helper()
	samples, err := filepath.Abs("../testdata/skills")
	must(u.t, err)
	must(u.t, os.CopyFS(filepath.Join(u.Dir, "skills"), os.DirFS(samples)))
	u.run("skillpm", "keygen", "--out", "author")
	u.run("skillpm", "publish", "skills", "--to", r.Host+"/acme", "--key", "author.key", "--skip-evals", "a test")
}

// searchAndInstall requires that a user can find and install what publishSamples published.
func (r *skillRegistry) searchAndInstall(u user) {
	u.t.Helper()
	mentions(u.t, u.run("skillpm", "search", "회의", "--registry", r.Host), r.Host+"/acme/meeting-notes")
	u.run("skillpm", "install", r.Host+"/acme/meeting-notes")
	for _, name := range []string{"meeting-notes", "glossary"} {
		sameDocument(u, name)
	}
}

func sameDocument(u user, name string) {
	u.t.Helper()
	want, err := os.ReadFile(filepath.Join("../testdata/skills", name, "SKILL.md"))
	must(u.t, err)
	got, err := os.ReadFile(filepath.Join(u.Dir, ".claude/skills", name, "SKILL.md"))
	if err != nil || string(got) != string(want) {
		u.t.Errorf("%s was not installed as it was published: %v", name, err)
	}
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text)
		}
	}
}

func refusedWith(t *testing.T, result outcome, phrases ...string) {
	t.Helper()
	if result.Code == 0 {
		t.Errorf("it succeeded:\n%s", result.Stdout)
	}
	mentions(t, result.Stderr, phrases...)
}

func TestRegistryFromPublishToPurge(t *testing.T) {
	r := startSkillRegistry(t)
	author := r.member()
	r.publishSamples(author)
	r.searchAndInstall(r.member())
	refusedWith(t, newUser(t).try("skillpm", "search", "notes", "--registry", r.Host), "skillpm login")

	var found struct {
		Skills []struct{ Source, Version string }
	}
	must(t, json.Unmarshal([]byte(author.run("skillpm", "search", "meeting-notes", "--registry", r.Host+"/acme", "--json")), &found))
	release := found.Skills[0].Source + "@" + found.Skills[0].Version
	author.run("skillpm", "yank", release, "--key", "author.key", "--reason", "it leaks")
	mentions(t, author.run("skillpm", "search", "meeting-notes", "--registry", r.Host), "yanked")

	refusedWith(t, r.admin.with("SKILLPM_REGISTRY_TOKEN="+r.Token).try("skillpm-registry", "purge", release), "cannot be deleted")
	r.admin.with("SKILLPM_REGISTRY_TOKEN="+r.newToken("root", "--admin")).run("skillpm-registry", "purge", release, "--reason", "a leaked key")
	refusedWith(t, r.member().try("skillpm", "install", release), "not found")
	refusedWith(t, author.try("skillpm", "publish", "skills", "--to", r.Host+"/acme", "--key", "author.key", "--skip-evals", "again"), "was purged")
	log, err := os.ReadFile(filepath.Join(r.Data, "audit.log"))
	must(t, err)
	mentions(t, string(log), `"action":"purge","token":"root"`, `"reason":"a leaked key"`)
}

func TestRegistryWithOrasAndCosign(t *testing.T) {
	open := startSkillRegistry(t)
	u := open.member("oras", "cosign").with("COSIGN_PASSWORD=")
	open.publishSamples(u)
	version := strings.TrimSpace(u.run("oras", "repo", "tags", "--plain-http", open.Host+"/acme/glossary"))
	release := open.Host + "/acme/glossary:" + version
	mentions(t, u.run("oras", "repo", "ls", "--plain-http", open.Host), "acme/glossary\nacme/meeting-notes\n")

	u.run("cosign", "trusted-root", "create", "--out", "root.json")
	u.run("cosign", "signing-config", "create", "--out", "signing.json")
	verify := func(key string) outcome {
		return u.try("cosign", "verify", "--key", key, "--insecure-ignore-tlog", "--trusted-root", "root.json", release)
	}
	u.run("skillpm", "keygen", "--out", "second")
	refusedWith(t, verify("second.pub"))
	pinned := open.Host + "/acme/glossary@" + strings.TrimSpace(u.run("oras", "resolve", "--plain-http", release))
	u.run("cosign", "sign", "-y", "--key", "second.key", "--signing-config", "signing.json", "--trusted-root", "root.json", pinned)
	for _, key := range []string{"author.pub", "second.pub"} {
		if result := verify(key); result.Code != 0 {
			t.Errorf("cosign does not verify with %s: %s", key, result.Stderr)
		}
	}
	u.run("oras", "attach", "--plain-http", "--artifact-type", "application/vnd.example.note", release, "author.pub")
	mentions(t, u.run("oras", "discover", "--plain-http", release), "application/vnd.example.note", "application/vnd.dev.sigstore.bundle")
	refusedWith(t, u.try("oras", "manifest", "delete", "--plain-http", "--force", release), "cannot be deleted")

	// The gate is the same for oras, which tags as it pushes.
	archive := "glossary-" + version + ".skill"
	u.run("oras", "pull", "--plain-http", release)
	u.run("oras", "manifest", "fetch-config", "--plain-http", "--output", "config.json", release)
	push := func(to string) outcome {
		return u.try("oras", "push", "--plain-http", to, "--config", "config.json:application/vnd.skillpm.skill.config.v1+json",
			archive+":application/vnd.skillpm.skill.content.v1+zip")
	}
	refusedWith(t, push(release), "already published")
	refusedWith(t, push(open.Host+"/acme/glossary:9.9.9"), "not glossary 9.9.9")
	if result := push(open.Host + "/copy/glossary:" + version); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	u.run("skillpm", "install", open.Host+"/copy/glossary")
	sameDocument(u, "glossary")

	testenv.WriteFiles(t, u.Dir, map[string]string{"policy.yaml": "allow: [{source: '**', signers: [{key: author.pub}]}]\n"})
	strict := startSkillRegistry(t, "--policy", filepath.Join(u.Dir, "policy.yaml"))
	strict.logIn(u)
	refusedWith(t, push(strict.Host+"/acme/glossary:"+version), "the registry's policy")
	rejected := u.try("skillpm", "publish", "skills/glossary", "--to", strict.Host+"/acme", "--key", "second.key", "--skip-evals", "a test")
	refusedWith(t, rejected, "the registry's policy", "allow.signers")
	if rejected.Code != 3 {
		t.Errorf("a refused publish exits with %d", rejected.Code)
	}
	u.run("oras", "copy", "--recursive", "--from-plain-http", "--to-plain-http", release, strict.Host+"/acme/glossary:"+version)
	mentions(t, strict.Get("/skills/acme/glossary").Body, "<b>author</b>")
}

func TestRegistryTakesWhatIsPromotedToIt(t *testing.T) {
	vendor := startSkillRegistry(t)
	u := vendor.member()
	vendor.publishSamples(u)
	u.run("skillpm", "keygen", "--out", "security")
	u.run("skillpm", "trust", "add", vendor.Host+"/**", "--key", "author.pub")
	testenv.WriteFiles(t, u.Dir, map[string]string{"policy.yaml": "allow: [{source: '**', approvers: [{key: security.pub}]}]\n"})
	company := startSkillRegistry(t, "--policy", filepath.Join(u.Dir, "policy.yaml"))
	company.logIn(u)

	promote := []string{"promote", vendor.Host + "/acme/meeting-notes", "--to", company.Host + "/acme", "--key"}
	refusedWith(t, u.try("skillpm", append(promote, "author.key")...), "allow.approvers")
	u.run("skillpm", append(promote, "security.key")...)
	company.searchAndInstall(company.member())
	mentions(t, company.Get("/skills/acme/meeting-notes").Body, "Approved by", "<b>security</b>", `href="/skills/acme/glossary"`)
}

func TestRegistryWithTheSkillsCLI(t *testing.T) {
	r := startSkillRegistry(t, "--public")
	r.publishSamples(r.member())
	for address, want := range map[string][]string{
		r.URL:                           {"glossary", "meeting-notes"},
		r.URL + "/skills/acme/glossary": {"glossary"},
	} {
		u := newUser(t, "node", "skills").with("DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1")
		u.run("skills", "add", address, "-s", "*", "-a", "claude-code", "-y")
		installed, err := os.ReadDir(filepath.Join(u.Dir, ".claude/skills"))
		if err != nil || len(installed) != len(want) {
			t.Fatalf("%s gave %v (%v), want %v", address, installed, err, want)
		}
		for _, name := range want {
			sameDocument(u, name)
		}
	}
}

func TestRegistryOverTLS(t *testing.T) {
	// The standard library's test certificate is good for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	r := newSkillRegistry(t)
	testenv.WriteFiles(t, r.admin.Dir, map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	r.start("--tls-cert", "cert.pem", "--tls-key", "key.pem")

	u := newUser(t).with(fmt.Sprintf("SSL_CERT_FILE=%s/cert.pem", r.admin.Dir))
	r.logIn(u)
	r.publishSamples(u)
	r.searchAndInstall(u)
	mentions(t, r.Get("/v2/").Body, "HTTP request to an HTTPS server")
}
