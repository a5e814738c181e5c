//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry/server/servertest"
)

// A browser is one tab of a headless Chromium that can reach only loopback.
type browser struct {
	t   *testing.T
	tab context.Context
}

func startBrowser(t *testing.T) browser {
	t.Helper()
	home := t.TempDir()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program(t, "chromium")), chromedp.Env("HOME=" + home), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
	}
	for flag := range strings.FieldsSeq("disable-quic disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	must(t, chromedp.Do(ctx))
	return browser{t, ctx}
}

// goTo takes steps that lead to another page, and requires that page's status.
func (b browser) goTo(status int, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.tab, steps...)
	must(b.t, err)
	if int(response.Status) != status {
		b.t.Fatalf("%s answered %d, want %d", response.URL, response.Status, status)
	}
}

func (b browser) evaluate(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return value
}

func (b browser) text() string { return b.evaluate("document.body.innerText") }

func (b browser) holds(expressions ...string) {
	b.t.Helper()
	for _, expression := range expressions {
		if got := b.evaluate(expression); got != "true" {
			b.t.Errorf("at %s, %s is %s", b.evaluate("location"), expression, got)
		}
	}
}

func TestBrowserSignsInSearchesAndReadsASkill(t *testing.T) {
	r := startSkillRegistry(t)
	r.publishSamples(r.member())
	b := startBrowser(t)

	b.goTo(http.StatusUnauthorized, chromedp.Navigate(r.URL+"/skills/acme/glossary"))
	b.goTo(http.StatusUnauthorized, chromedp.SendKeys("#token", "wrong"+kb.Enter))
	mentions(t, b.text(), "wrong, expired or revoked")
	b.goTo(http.StatusOK, chromedp.SendKeys("#token", r.Token+kb.Enter))
	b.holds(`location.pathname == "/skills/acme/glossary"`, `document.cookie == ""`)

	// From here to the skill's page, by keyboard alone.
	// chromedp types the slash even though the page has handled its key.
	b.goTo(http.StatusOK, chromedp.KeyEvent("/"+kb.Backspace+"회의"+kb.Enter))
	mentions(t, b.text(), "for “회의”", "meeting-notes")
	b.goTo(http.StatusOK, chromedp.KeyEvent("/"+kb.Tab+kb.Enter))
	mentions(t, b.text(), "skillpm install "+r.Host+"/acme/meeting-notes", "scripts/check-actions.sh", "glossary", "The publisher skipped them: a test")
	b.holds(`document.querySelector(".prose").lang == "ko"`)
	must(t, chromedp.Do(b.tab, chromedp.Click("[data-copy]")))
	waitUntil(t, "the button has answered", func() bool { return b.evaluate(`document.querySelector("[data-copy]").textContent`) != "Copy" })

	colours := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, media)
		must(t, err)
		colours[b.evaluate("getComputedStyle(document.body).backgroundColor")] = true
	}
	if len(colours) != 2 {
		t.Errorf("light and dark look alike: %v", colours)
	}
	must(t, chromedp.Do(b.tab, chromedp.EmulateViewport(360, 740)))
	for _, page := range []string{"/", "/skills/acme/meeting-notes", "/skills/acme/meeting-notes/-/file?path=SKILL.md"} {
		b.goTo(http.StatusOK, chromedp.Navigate(r.URL+page))
		b.holds("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
	}

	b.goTo(http.StatusUnauthorized, chromedp.Click(".viewer button"))
	mentions(t, b.text(), "Sign in")
}

func TestBrowserRunsAndLoadsNothingOfAHostileSkill(t *testing.T) {
	elsewhere := testenv.Serve(t, http.NotFoundHandler())
	markup := strings.ReplaceAll(`<script>window.ran = true</script>
<img src="AWAY/img" onerror="window.ran = true"> <iframe src="AWAY/frame"></iframe>
<link rel="stylesheet" href="AWAY/css"> <style>body { background: url(AWAY/style) }</style>
<meta http-equiv="refresh" content="0; url=AWAY/refresh"> <base href="AWAY/">
<svg onload="window.ran = true"></svg> <form action="AWAY/form"><input name="token"></form>

![tracker](AWAY/markdown) [click](javascript:window.ran=true) <!-- an unseen instruction -->
`, "AWAY", elsewhere.URL)
	r := startSkillRegistry(t, "--public")
	for _, version := range []servertest.Skill{
		{Repository: "acme/hostile"},
		{Repository: "acme/hostile", Version: "2.0.0", Description: markup, Body: markup, Files: map[string]string{"page.html": markup}},
	} {
		release, err := version.Pack()
		must(t, err)
		must(t, r.Publish(release))
	}

	b := startBrowser(t)
	for _, page := range []string{"/", "/skills/acme/hostile/-/file?path=page.html", "/skills/acme/hostile/-/diff", "/skills/acme/hostile"} {
		b.goTo(http.StatusOK, chromedp.Navigate(r.URL+page))
		mentions(t, b.evaluate("document.body.textContent"), "<script>window.ran = true</script>", "an unseen instruction")
		b.holds(
			"window.ran === undefined",
			`document.querySelector("main :is(script, img, iframe, link, style, meta, base, [name=token], [href^=javascript])") === null`,
			`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin + "/static/"))`,
		)
	}

	// Even markup that got past the sanitiser would meet the content security policy.
	b.evaluate(`document.body.append(document.createRange().createContextualFragment(
		'<script>window.ran = true</script><img id="planted" src="` + elsewhere.URL + `/planted">'))`)
	waitUntil(t, "the image has been tried", func() bool { return b.evaluate("planted.complete") == "true" })
	b.holds("window.ran === undefined")
	if requests := elsewhere.TakeRequests(); len(requests) > 0 {
		t.Errorf("the browser asked another origin for %v", requests)
	}
}
