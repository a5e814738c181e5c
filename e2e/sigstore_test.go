//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/skillpm/skillpm/internal/testenv"
)

const (
	testWorkflow = "https://github.com/acme/skills/.github/workflows/release.yml"
	testEmail    = "release@example.com"
	testCommit   = "0123456789abcdef0123456789abcdef01234567"
)

// A sigstore is the real Fulcio, Rekor and timestamp servers on loopback, with
// two test issuers. .ci/sigstore builds the servers.
type sigstore struct {
	CI, Login *issuer
	serviceFiles
	// Unlogged describes the same service without its Rekor.
	Unlogged serviceFiles
}

// serviceFiles are the paths of two files that cosign wrote.
type serviceFiles struct {
	TrustedRoot, SigningConfig string
}

func (f serviceFiles) flags() []string {
	return []string{"--trusted-root", f.TrustedRoot, "--signing-config", f.SigningConfig}
}

func startSigstore(t *testing.T) sigstore {
	u := newUser(t)
	s := sigstore{CI: startIssuer(t), Login: startIssuer(t)}
	fulcio, rekor, timestamps := startFulcio(u, s.CI.URL, s.Login.URL), startRekor(u), startTimestamps(u)

	const since = ",start-time=2020-01-01T00:00:00Z"
	service := func(address string, version int) string {
		return fmt.Sprintf("url=%s,api-version=%d,operator=test%s", address, version, since)
	}
	describe := func(rootFlags, configFlags []string) serviceFiles {
		dir := t.TempDir()
		files := serviceFiles{filepath.Join(dir, "root.json"), filepath.Join(dir, "config.json")}
		u.run("cosign", append([]string{"trusted-root", "create", "--out", files.TrustedRoot,
			"--fulcio", "url=" + fulcio + ",certificate-chain=fulcio.pem" + since,
			"--tsa", "url=" + timestamps + ",certificate-chain=timestamps.pem" + since}, rootFlags...)...)
		u.run("cosign", append([]string{"signing-config", "create", "--out", files.SigningConfig,
			"--fulcio", service(fulcio, 1), "--oidc-provider", service(s.Login.URL, 1),
			"--tsa", service(timestamps, 1), "--tsa-config", "ANY"}, configFlags...)...)
		return files
	}
	s.Unlogged = describe(nil, nil)
	s.serviceFiles = describe(
		[]string{"--rekor", "url=" + rekor + ",public-key=rekor.pub,origin=127.0.0.1" + since},
		[]string{"--rekor", service(rekor, 2), "--rekor-config", "ANY"})
	return s
}

func freePort(t *testing.T) string {
	_, port, _ := net.SplitHostPort(freeAddress(t))
	return port
}

func pemText(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// startFulcio starts a certificate authority with no certificate transparency
// log. Its claims are mapped as the public service maps GitHub's.
func startFulcio(u user, ciIssuer, loginIssuer string) string {
	t := u.t
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test", Organization: []string{"test"}}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	testenv.WriteFiles(t, u.Dir, map[string]string{
		"fulcio.pem": pemText("CERTIFICATE", certificate),
		"fulcio.key": pemText("PRIVATE KEY", der),
		"fulcio.yaml": fmt.Sprintf(`
oidc-issuers:
  %[1]s: {issuer-url: %[1]q, client-id: sigstore, type: ci-provider, ci-provider: github}
  %[2]s: {issuer-url: %[2]q, client-id: sigstore, type: email}
ci-issuer-metadata:
  github:
    subject-alternative-name-template: "https://github.com/{{ .job_workflow_ref }}"
    extension-templates:
      source-repository-uri: "https://github.com/{{ .repository }}"
      source-repository-digest: sha
`, ciIssuer, loginIssuer),
	})
	port := freePort(t)
	address := "http://127.0.0.1:" + port
	u.serve(address+"/healthz", "fulcio", "serve", "--config-path", "fulcio.yaml", "--ct-log-url=",
		"--ca", "fileca", "--fileca-cert", "fulcio.pem", "--fileca-key", "fulcio.key", "--fileca-key-passwd", "unused",
		"--host", "127.0.0.1", "--port", port, "--grpc-host", "127.0.0.1", "--grpc-port", freePort(t),
		"--metrics-port", freePort(t), "--legacy-unix-domain-socket", "@skillpm-test-"+port)
	return address
}

func startRekor(u user) string {
	t := u.t
	public, key, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	publicDER, err := x509.MarshalPKIXPublicKey(public)
	must(t, err)
	testenv.WriteFiles(t, u.Dir, map[string]string{"rekor.key": pemText("PRIVATE KEY", der), "rekor.pub": pemText("PUBLIC KEY", publicDER)})
	port := freePort(t)
	address := "http://127.0.0.1:" + port
	u.serve(address+"/healthz", "rekor-server", "serve", "--hostname", "127.0.0.1", "--signer-filepath", "rekor.key",
		"--storage-dir", t.TempDir(), "--checkpoint-interval", "200ms", "--batch-max-age", "10ms",
		"--http-port", port, "--grpc-port", freePort(t), "--http-metrics-port", freePort(t))
	return address
}

func startTimestamps(u user) string {
	port := freePort(u.t)
	address := "http://127.0.0.1:" + port + "/api/v1/timestamp"
	u.serve(address+"/certchain", "timestamp-server", "serve", "--timestamp-signer", "memory", "--disable-ntp-monitoring",
		"--host", "127.0.0.1", "--port", port)
	response, err := http.Get(address + "/certchain")
	must(u.t, err)
	defer response.Body.Close()
	chain, err := io.ReadAll(response.Body)
	must(u.t, err)
	testenv.WriteFiles(u.t, u.Dir, map[string]string{"timestamps.pem": string(chain)})
	return address
}

// An issuer is an OpenID Connect provider at which anyone is logged in as
// testEmail. It also answers as GitHub Actions' token endpoint does.
type issuer struct {
	*testenv.Server
	signer jose.Signer
}

type claims = map[string]any

func startIssuer(t *testing.T) *issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	must(t, err)
	mux := http.NewServeMux()
	i := &issuer{testenv.Serve(t, mux), signer}
	answer := func(path string, body func(*http.Request) any) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	answer("/.well-known/openid-configuration", func(*http.Request) any {
		return claims{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys", "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
			"id_token_signing_alg_values_supported": []string{"RS256"}, "code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("/keys", func(*http.Request) any {
		return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), Algorithm: "RS256"}}}
	})
	// The code is the nonce, so that the issuer need remember nothing.
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		query := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("nonce")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusFound)
	})
	answer("/token", func(r *http.Request) any {
		token := i.token(claims{"email": testEmail, "email_verified": true, "nonce": r.FormValue("code")})
		return claims{"access_token": "unused", "token_type": "Bearer", "id_token": token}
	})
	answer("/actions", func(r *http.Request) any {
		if r.Header.Get("Authorization") != "Bearer job-secret" || r.FormValue("audience") != "sigstore" {
			return claims{}
		}
		return claims{"value": i.workflowToken(r.FormValue("workflow"))}
	})
	return i
}

func (i *issuer) token(more claims) string {
	all := claims{"iss": i.URL, "sub": "test", "aud": "sigstore", "iat": time.Now().Unix(), "exp": time.Now().Add(5 * time.Minute).Unix()}
	maps.Copy(all, more)
	token, err := jwt.Signed(i.signer).Claims(all).Serialize()
	if err != nil {
		panic(err)
	}
	return token
}

// workflowToken returns the token of a run of a workflow, given as URL@REF.
func (i *issuer) workflowToken(workflow string) string {
	return i.token(claims{"job_workflow_ref": strings.TrimPrefix(workflow, "https://github.com/"), "repository": "acme/skills", "sha": testCommit})
}

// job returns the variables that GitHub Actions gives a run of a workflow.
func (i *issuer) job(workflow string) []string {
	return []string{
		"ACTIONS_ID_TOKEN_REQUEST_URL=" + i.URL + "/actions?workflow=" + url.QueryEscape(workflow),
		"ACTIONS_ID_TOKEN_REQUEST_TOKEN=job-secret",
	}
}
