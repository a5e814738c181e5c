package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/registry/server/token"
)

// readsOf returns every address that tells something of a release.
func readsOf(release *Release) []string {
	api, page := "/v2/"+release.Repository, "/skills/"+release.Repository
	return []string{
		api + "/tags/list",
		api + "/manifests/" + release.Summary.Version,
		api + "/manifests/" + release.Artifact.Digest.String(),
		api + "/blobs/" + release.Artifact.Layer.Digest.String(),
		api + "/referrers/" + release.Artifact.Digest.String(),
		page,
		page + "/-/file?path=SKILL.md",
		page + "/-/archive.zip",
		page + "/-/claude-ai.zip",
		page + "/.well-known/agent-skills/index.json",
	}
}

func listsOfEverything() []string {
	return []string{"/", "/?q=testing", "/v2/_catalog", registry.SearchPath + "?q=testing", "/.well-known/agent-skills/index.json"}
}

func TestReadingNeedsATokenUnlessPublic(t *testing.T) {
	t.Parallel()
	for public, status := range map[bool]int{false: http.StatusUnauthorized, true: http.StatusOK} {
		f := start(t, server.Options{Public: public})
		release := f.publish(Skill{Repository: "acme/notes"})
		for _, path := range append(append(readsOf(release), listsOfEverything()...), "/v2/", "/metrics") {
			expect(t, f.Get(path), http.StatusOK) // and now it is in memory, which must not matter
			expect(t, f.stranger().Get(path), status)
			expect(t, servertest.Client{URL: f.URL, Token: "skpm_wrong"}.Get(path), http.StatusUnauthorized)
		}
		expect(t, f.stranger().Get("/healthz"), http.StatusOK)
		expect(t, f.stranger().Get("/readyz"), http.StatusOK)
		expect(t, f.stranger().Publish(pack(t, Skill{Repository: "acme/other"})), http.StatusUnauthorized)
		expect(t, f.reader().Publish(pack(t, Skill{Repository: "acme/other"})), http.StatusForbidden)
	}
}

func TestATokenSeesOnlyWhatItsPatternsMatch(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	secret := f.publish(Skill{Repository: "legal/merger"})
	f.publish(Skill{Repository: "sales/pitch"})
	sales := f.with(token.Grant{Push: []string{"sales/*"}})

	for _, path := range readsOf(secret) {
		expect(t, f.Get(path), http.StatusOK)
		if got := sales.Get(path); got.Status != http.StatusForbidden && got.Status != http.StatusNotFound {
			t.Errorf("%s: got %d", path, got.Status)
		}
	}
	for _, path := range listsOfEverything() {
		got := sales.Get(path)
		expect(t, got, http.StatusOK, "pitch")
		equal(t, strings.Contains(got.Body, "merger"), false)
	}
	for _, repository := range []string{"legal/other", "sales-eu/other", "sales/deep/other"} {
		expect(t, sales.Publish(pack(t, Skill{Repository: repository})), http.StatusForbidden, "may not write")
	}

	// Knowing the digest is no way in, whether by asking for it or by mounting it.
	layer := secret.Artifact.Layer.Digest.String()
	mount := "/v2/sales/pitch/blobs/uploads/?mount=" + layer + "&from=legal/merger"
	expect(t, sales.Do(http.MethodPost, mount, nil), http.StatusAccepted)
	expect(t, sales.Do(http.MethodPost, "/v2/sales/pitch/blobs/uploads/?mount="+layer+"&from=sales/pitch&from=legal/merger", nil), http.StatusAccepted)
	form := []byte("mount=" + layer + "&from=legal/merger")
	expect(t, sales.Do(http.MethodPost, "/v2/sales/pitch/blobs/uploads/", form, "Content-Type: application/x-www-form-urlencoded"), http.StatusAccepted)
	expect(t, sales.Get("/v2/sales/pitch/blobs/"+layer), http.StatusNotFound)
	expect(t, f.Do(http.MethodPost, mount, nil), http.StatusCreated)
	expect(t, sales.Get("/v2/sales/pitch/blobs/"+layer), http.StatusOK)
}

func TestTokensEndWithoutARestart(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	client := f.with(token.Grant{Name: "leaver"})
	expect(t, client.Get("/v2/"), http.StatusOK)
	expect(t, f.stranger().Get("/v2/", "Authorization: Bearer "+client.Token), http.StatusOK)
	must(t, token.In(f.options.DataDir).Revoke("leaver"))
	expect(t, client.Get("/v2/"), http.StatusUnauthorized, "revoked")
	expect(t, f.with(token.Grant{Expires: time.Now()}).Get("/v2/"), http.StatusUnauthorized)

	// A file that cannot be read lets nobody in.
	must(t, os.WriteFile(filepath.Join(f.options.DataDir, "tokens.json"), []byte("[{"), 0o600))
	expect(t, f.Get("/v2/"), http.StatusInternalServerError)
}

func TestASessionReadsPagesAndNothingElse(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	secret := f.with(token.Grant{Name: "browser", Admin: true}).Token
	browser := f.stranger()
	signIn := func(form string, headers ...string) servertest.Response {
		return browser.Do(http.MethodPost, "/sign-in", []byte(form), append(headers, "Content-Type: application/x-www-form-urlencoded")...)
	}
	expect(t, signIn("token=wrong"), http.StatusUnauthorized, "wrong, expired or revoked")
	expect(t, signIn("token="+secret, "Sec-Fetch-Site: cross-site"), http.StatusForbidden)
	for next, want := range map[string]string{"/?q=a": "/?q=a", "//example.com": "/", "/%5Cexample.com": "/", "/%09/example.com": "/", "https://example.com": "/"} {
		equal(t, signIn("token="+secret+"&next="+next).Header.Get("Location"), want)
	}

	cookie, err := http.ParseSetCookie(signIn("token=" + secret).Header.Get("Set-Cookie"))
	must(t, err)
	equal(t, cookie.HttpOnly, true)
	session := "Cookie: " + cookie.Name + "=" + cookie.Value
	expect(t, browser.Get("/", session), http.StatusOK, "browser", "Sign out")
	expect(t, browser.Get("/v2/", session), http.StatusUnauthorized)
	expect(t, browser.Get("/v2/", "Authorization: Bearer "+cookie.Value), http.StatusUnauthorized)

	stored, err := os.ReadFile(filepath.Join(f.options.DataDir, "tokens.json"))
	must(t, err)
	equal(t, strings.Contains(string(stored), secret) || strings.Contains(string(stored), cookie.Value), false)
	must(t, token.In(f.options.DataDir).Revoke("browser"))
	expect(t, browser.Get("/", session), http.StatusUnauthorized)
}

func TestTheRateLimitIsEachClientsOwn(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{RateLimit: 1})
	var last servertest.Response
	for range 100 {
		if last = f.Get("/v2/"); last.Status != http.StatusOK {
			break
		}
	}
	expect(t, last, http.StatusTooManyRequests)
	equal(t, last.Header.Get("Retry-After"), "1")
	expect(t, f.reader().Get("/v2/"), http.StatusOK)
}
