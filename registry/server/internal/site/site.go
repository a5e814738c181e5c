// Package site is the registry's web pages, and its index for other installers.
//
//	/?q=WORDS                          every skill, or those that match
//	/skills/NAMESPACE                  the same, within a namespace
//	/skills/REPOSITORY?version=        a skill
//	/skills/REPOSITORY/-/ACTION        a file, a diff or a zip; see [Site.skill]
//	…/.well-known/agent-skills/index.json, under / or any of the first two
//
// Pages are rendered here and work without JavaScript. Their content security
// policy allows no inline script or style, and nothing from another origin.
package site

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/server/token"
)

const (
	securityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	skillsPath = "/skills/"

	// maxHeavyVisits bounds the memory and temporary files that diffs and large
	// archives take. Other pages never wait for them.
	maxHeavyVisits = 16
)

// Options say what a Site shows, and to whom.
type Options struct {
	Catalog *catalog.Catalog
	Gate    *gate.Gate
	Guard   *token.Guard
	// URL is where users reach the site. If nil, each request says.
	URL *url.URL
	Log *slog.Logger
}

// Site serves the pages.
type Site struct {
	Options
	views   *views
	origins *http.CrossOriginProtection
	heavy   *semaphore.Weighted
}

// New returns a site.
func New(options Options) *Site {
	return &Site{Options: options, views: newViews(), origins: http.NewCrossOriginProtection(), heavy: semaphore.NewWeighted(maxHeavyVisits)}
}

// visit is one request for a page.
type visit struct {
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	grant token.Grant
	// admitted is false for someone who must sign in first.
	admitted bool
}

// problem is an error that has a page of its own.
type problem struct {
	Status  int
	Message string
}

func (p *problem) Error() string { return p.Message }

func notFound(message string) error { return &problem{http.StatusNotFound, message} }

// Serve answers a request from the holder of grant or, if admitted is false,
// from a stranger who may read nothing.
func (s *Site) Serve(w http.ResponseWriter, r *http.Request, grant token.Grant, admitted bool) {
	header := w.Header()
	header.Set("Content-Security-Policy", securityPolicy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "private, no-cache")

	v := &visit{w: w, r: r, query: r.URL.Query(), grant: grant, admitted: admitted}
	err := s.route(v)
	if err == nil {
		return
	}
	if errors.Is(err, store.ErrNotFound) {
		err = notFound("That version is no longer here.")
	}
	shown, ok := errors.AsType[*problem](err)
	if !ok {
		s.Log.Error("a page failed", "path", r.URL.Path, "error", err)
		shown = &problem{http.StatusInternalServerError, "The registry could not make this page. Its log has the cause."}
	}
	if err := s.render(v, shown.Status, "problem", http.StatusText(shown.Status), shown); err != nil {
		http.Error(w, shown.Message, shown.Status)
	}
}

func (s *Site) route(v *visit) error {
	path := v.r.URL.Path
	if v.r.Method != http.MethodGet && v.r.Method != http.MethodHead {
		return s.submit(v)
	}
	if name, ok := strings.CutPrefix(path, staticPath); ok {
		return s.views.serveStatic(v, name)
	}
	if path == signInPath || !v.admitted {
		return s.askForToken(v, "")
	}
	path, wantsIndex := strings.CutSuffix(path, discoveryPath)
	name, isSkills := strings.CutPrefix(strings.TrimSuffix(path, "/")+"/", skillsPath)
	name = strings.TrimSuffix(name, "/")
	switch {
	case !isSkills && name != "":
		// What follows the host in `install` or `publish --to` is also worth an address.
		if typed := name[1:]; !wantsIndex && len(s.Catalog.Recent(v.within(typed))) > 0 {
			http.Redirect(v.w, v.r, skillsPath+typed, http.StatusFound)
			return nil
		}
		return notFound("There is no page at this address.")
	case wantsIndex:
		return s.discoveryIndex(v, name)
	}
	repository, action, _ := strings.Cut(name, "/-/")
	if listing := s.listing(v, repository); listing != nil {
		return s.skill(v, listing, action)
	}
	return s.list(v, name)
}

// listing returns nil for a skill that the visitor may not read, just as for
// one that does not exist.
func (s *Site) listing(v *visit, repository string) *catalog.Listing {
	if !v.grant.CanPull(repository) {
		return nil
	}
	return s.Catalog.Listing(repository)
}

// within returns the test for the repositories that the visitor may read at or
// under a name, which may be "".
func (v *visit) within(name string) func(repository string) bool {
	if name == "" {
		return v.grant.CanPull
	}
	under := name + "/"
	return func(repository string) bool {
		return (repository == name || strings.HasPrefix(repository, under)) && v.grant.CanPull(repository)
	}
}

// host returns the registry's name, as the visitor would type it.
func (s *Site) host(v *visit) string {
	if s.URL != nil {
		return s.URL.Host
	}
	return v.r.Host
}
