package site

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// subject is the version that a page is about.
type subject struct {
	Listing *catalog.Listing
	Version *catalog.Version
	*catalog.Detail
}

// URL returns the address of the version's own page.
func (s subject) URL() string {
	return skillsPath + s.Listing.Repository + "?version=" + url.QueryEscape(s.Version.Number)
}

// FileURL returns the address of one of its files.
func (s subject) FileURL(path string) string {
	return catalog.FileURL(s.Listing.Repository, s.Version.Number, path)
}

// subject returns a version of a skill, or its current one if number is "".
func (s *Site) subject(v *visit, listing *catalog.Listing, number string) (subject, error) {
	version := listing.Current()
	if number != "" {
		if version = listing.Version(number); version == nil {
			return subject{}, notFound(listing.Name() + " has no version " + number + ".")
		}
	}
	detail, err := s.Catalog.Detail(v.r.Context(), listing.Repository, version)
	return subject{listing, version, detail}, err
}

// skill serves a skill's page, or what an action asks for.
func (s *Site) skill(v *visit, listing *catalog.Listing, action string) error {
	serve := map[string]func(*visit, subject) error{
		"":              s.overview,
		"file":          s.file,
		"diff":          s.diff,
		"claude-ai.zip": s.claudeZip,
		flatArchiveName: s.flatArchive,
	}[action]
	if serve == nil {
		return notFound("There is no page at this address.")
	}
	about, err := s.subject(v, listing, v.query.Get("version"))
	if err != nil {
		return err
	}
	if action == "diff" || action != "" && about.Archive.Size > store.MaxRememberedBlob {
		if s.heavy.Acquire(v.r.Context(), 1) != nil {
			return &problem{http.StatusServiceUnavailable, "The registry is busy."}
		}
		defer s.heavy.Release(1)
	}
	return serve(v, about)
}

type skillPage struct {
	subject
	Install   string
	Document  template.HTML
	Signer    *signer
	Approvers []signer
	Source    *source
	Evals     *evalChart
	Powers    []power
	Needs     []dependency
	History   []historyLine
}

type signer struct {
	signing.Signer
	// Name is what the registry's policy calls the signer, if it names them.
	Name string
}

// source is where a release was built from.
type source struct {
	Repository, Link, Commit string
	Dirty                    bool
	// Attested is true if a CI provider says so, and not the publisher alone.
	Attested bool
}

type power struct {
	skill.Capability
	Uses []skill.Use
}

type dependency struct {
	vet.Dependency
	Link string // "" unless the visitor can read it here
}

type historyLine struct {
	*catalog.Version
	Previous *catalog.Version
}

func (s *Site) overview(v *visit, about subject) error {
	listing, version := about.Listing, about.Version
	page := skillPage{
		subject:  about,
		Install:  "skillpm install " + s.host(v) + "/" + listing.Repository,
		Document: template.HTML(about.HTML), //nolint:gosec // package markdown sanitised it
		Source:   sourceOf(about.Statement),
	}
	if version != listing.Current() || strings.Contains(version.Number, "-") {
		page.Install += "@" + version.Number
	}
	named := func(who signing.Signer) signer {
		return signer{who, s.Gate.TrustedAs(listing.Repository, who)}
	}
	if !version.Signer.IsZero() {
		page.Signer = new(named(version.Signer))
	}
	for _, approver := range about.Approvers {
		page.Approvers = append(page.Approvers, named(approver))
	}
	if about.Statement != nil && about.Statement.Release != nil {
		page.Evals = chartOf(about.Statement.Release.Evals)
	}
	for _, capability := range version.Capabilities {
		uses := slices.DeleteFunc(slices.Clone(about.Audit.Uses), func(use skill.Use) bool { return use.Capability != capability })
		page.Powers = append(page.Powers, power{capability, uses})
	}
	for _, needed := range about.Dependencies {
		shown := dependency{Dependency: needed}
		if repository, local := strings.CutPrefix(strings.TrimPrefix(needed.Repository, s.host(v)), "/"); local && s.listing(v, repository) != nil {
			shown.Link = skillsPath + repository
		}
		page.Needs = append(page.Needs, shown)
	}
	for _, each := range listing.Versions {
		page.History = append(page.History, historyLine{each, listing.Before(each)})
	}
	return s.render(v, http.StatusOK, "skill", listing.Name(), page)
}

func sourceOf(statement *signing.Statement) *source {
	var from source
	switch {
	case statement == nil:
		return nil
	case statement.Workflow.Commit != "":
		from = source{Repository: statement.Workflow.Repository, Commit: statement.Workflow.Commit, Attested: true}
	case statement.Release != nil:
		from = source{Repository: statement.Release.Repository, Commit: statement.Release.Commit}
	}
	if cmp.Or(from.Repository, from.Commit) == "" {
		return nil
	}
	from.Dirty = statement.Release != nil && statement.Release.Dirty
	if bare, isWeb := strings.CutPrefix(from.Repository, "https://"); isWeb {
		from.Repository, from.Link = bare, from.Repository
	}
	return &from
}

// meaning words a capability for someone who has not read the manual.
func meaning(capability skill.Capability) string {
	switch capability {
	case skill.RunsHooks:
		return "Runs commands on the agent's events, without asking"
	case skill.Plugin:
		return "Starts MCP servers or changes permissions"
	case skill.HiddenText:
		return "Holds text that an editor does not show"
	case skill.Shell:
		return "Runs inline commands when it loads"
	case skill.Tools:
		return "Approves tools in advance"
	case skill.Scripts:
		return "Carries programs that the agent may run"
	}
	return ""
}
