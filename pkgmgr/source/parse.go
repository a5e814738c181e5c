package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"
	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/skill"
)

// Context is what a spelling is read against.
type Context struct {
	Dir      string // for relative paths
	Registry string // for bare names
	// Typed says that a user typed it just now. A spelling that names an
	// existing folder is then that folder. In a file it is not, so that the
	// file means the same on every machine.
	Typed bool
}

// Parse reads a source in any of its spellings.
func Parse(text string, in Context) (Spec, error) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] == '-' || strings.ContainsFunc(text, unicode.IsControl) {
		return Spec{}, fault.New("%q is not a source", text).Hint(spellings)
	}
	spec, err := parse(text, in)
	if err == nil {
		spec, err = spec.In("")
	}
	return spec, err
}

const spellings = "a source looks like ./folder, owner/repo, or ghcr.io/acme/skills/notes@^1.2"

// In returns the source narrowed to a folder inside it.
func (s Spec) In(dir string) (Spec, error) {
	s.Path = path.Join(strings.ReplaceAll(s.Path, `\`, "/"), strings.ReplaceAll(dir, `\`, "/"))
	for path.Base(s.Path) == skill.DocumentFile {
		s.Path = path.Dir(s.Path)
	}
	switch {
	case s.Path == "" || s.Path == ".":
		s.Path = ""
	case !fs.ValidPath(s.Path):
		return Spec{}, fmt.Errorf("the path %q leaves its source", s.Path)
	case s.Kind == OCI:
		return Spec{}, errors.New("a release in a registry is one skill, and takes no path")
	}
	return s, nil
}

func parse(text string, in Context) (Spec, error) {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	first, _, hasSlash := strings.Cut(text, "/")
	switch {
	case hasScheme && strings.EqualFold(scheme, "oci"):
		return parseOCI(rest)
	case hasScheme:
		return parseURL(text)
	case isPath(text, in):
		return parsePath(text, in)
	case isSCP(text):
		location, ref, _ := strings.Cut(text, "#")
		return Spec{Kind: Git, Location: location}.withRef(ref).checked()
	case strings.IndexAny(text, "@:") == 0:
		return Spec{}, fault.New("%s has no name before it", text).Hint(spellings)
	case !hasSlash && in.Registry != "":
		return parseOCI(strings.TrimSuffix(strings.TrimPrefix(in.Registry, "oci://"), "/") + "/" + text)
	case !hasSlash:
		return Spec{}, fault.New("%s is a bare name, and no registry is set", text).
			Hint("give the whole source, or put `registry: HOST/NAMESPACE` in skills.yaml")
	case isForge(first):
		return parseURL("https://" + text)
	case looksLikeHost(first):
		return parseOCI(text)
	}
	return parseURL(gitHub + text)
}

func isPath(text string, in Context) bool {
	first, _, hasSlash := strings.Cut(strings.ReplaceAll(text, `\`, "/"), "/")
	if slices.Contains([]string{"", ".", "..", "~"}, first) || filepath.IsAbs(text) || strings.Contains(text, `\`) {
		return true
	}
	if isArchiveName(text) && (!hasSlash || !looksLikeHost(first)) {
		return true
	}
	if !in.Typed || !hasSlash && in.Registry != "" && text != skill.DocumentFile {
		return false
	}
	_, err := os.Stat(filepath.Join(in.Dir, text))
	return err == nil
}

func parsePath(text string, in Context) (Spec, error) {
	location := asStored(in.Dir, filepath.FromSlash(strings.ReplaceAll(text, `\`, "/")))
	if rest, ok := strings.CutPrefix(location, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Spec{}, err
		}
		location = home + rest
	}
	location = ospath.Absolute(in.Dir, location)
	if strings.EqualFold(filepath.Base(location), skill.DocumentFile) {
		location = filepath.Dir(location)
	}
	if isArchiveName(location) {
		if info, err := os.Stat(location); err != nil || !info.IsDir() {
			return Spec{Kind: Archive, Location: location}, nil
		}
	}
	return Spec{Kind: Folder, Location: location}, nil
}

// asStored returns a relative path in the Unicode form that it has under dir.
// macOS takes either, so a path written there may not be the one that git makes
// on another system.
func asStored(dir, name string) string {
	composed, decomposed := norm.NFC.String(name), norm.NFD.String(name)
	if composed == decomposed || !filepath.IsLocal(name) {
		return name
	}
	for _, form := range []string{name, composed, decomposed} {
		if _, err := os.Lstat(filepath.Join(dir, form)); err == nil {
			return form
		}
	}
	return name
}

func isArchiveName(name string) bool {
	return slices.ContainsFunc([]string{".skill", ".zip", ".tar.gz", ".tgz"}, func(suffix string) bool {
		return strings.HasSuffix(strings.ToLower(name), suffix)
	})
}

// isSCP recognises git@host:path, as against notes@sha256:HEX.
func isSCP(text string) bool {
	user, rest, _ := strings.Cut(text, "@")
	host, _, hasColon := strings.Cut(rest, ":")
	return hasColon && host != "sha256" && host != "" && host[0] != '-' && !strings.ContainsAny(user+host, "/: ")
}

func looksLikeHost(text string) bool {
	return strings.ContainsAny(text, ".:") || text == "localhost"
}

// isForge reports whether host serves git, and no registry, at HOST/OWNER/REPO.
func isForge(host string) bool {
	return slices.Contains([]string{"github.com", "www.github.com", "gitlab.com", "bitbucket.org"}, strings.ToLower(host))
}

func parseOCI(text string) (Spec, error) {
	repository, wanted, _ := strings.Cut(text, "@")
	spec := Spec{Kind: OCI}
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository, spec.Ref = repository[:colon], repository[colon+1:]
	}
	host, rest, _ := strings.Cut(strings.TrimSuffix(repository, "/"), "/")
	spec.Location = strings.ToLower(host) + "/" + rest
	if _, err := semver.StrictNewVersion(spec.Ref); err == nil && wanted == "" {
		wanted, spec.Ref = spec.Ref, ""
	}
	switch {
	case strings.HasPrefix(wanted, "sha256:"):
		if err := registry.CheckDigest(digest.Digest(wanted)); err != nil {
			return Spec{}, err
		}
		spec.Digest, spec.Ref = wanted, ""
	case wanted != "" && spec.Ref != "":
		return Spec{}, fmt.Errorf("%s gives both a tag and a version", text)
	case wanted == "latest":
		spec.Latest = true
	default:
		spec.Range = wanted
	}
	if err := registry.CheckRepository(spec.Location); err != nil {
		return Spec{}, err
	}
	return spec.checked()
}

// withRef sets a git ref, or a range if it has an operator. "1.x" is too common
// a branch name to count as one.
func (s Spec) withRef(ref string) Spec {
	if strings.ContainsAny(ref, "^~*<>=| ") {
		s.Range = ref
	} else {
		s.Ref = ref
	}
	return s
}

func (s Spec) checked() (Spec, error) {
	if s.Range != "" {
		if _, err := semver.NewConstraint(s.Range); err != nil {
			return Spec{}, fmt.Errorf("%q is not a range of versions, such as ^1.2", s.Range)
		}
	}
	if strings.IndexAny(s.Ref, "-+") == 0 || strings.ContainsAny(s.Ref, `:?[\`) || strings.Contains(s.Ref, "..") || strings.ContainsFunc(s.Ref, unicode.IsSpace) {
		return Spec{}, fmt.Errorf("%q is not a branch, a tag or a commit", s.Ref)
	}
	if s.Location != strings.TrimSpace(s.Location) {
		return Spec{}, fmt.Errorf("%q ends in a space", s.Location)
	}
	// A server would resolve dots in a path, and so serve another source than
	// the one that a policy allowed.
	if slices.Contains(strings.FieldsFunc(s.Location, func(r rune) bool { return r == '/' || r == ':' }), "..") {
		return Spec{}, fmt.Errorf("%s has .. in its path", s.Location)
	}
	return s, nil
}

const wellKnown = "/.well-known/"

func parseURL(text string) (Spec, error) {
	text, ref, _ := strings.Cut(text, "#")
	address, err := url.Parse(text)
	if err != nil {
		return Spec{}, fault.New("the source is not a valid URL: %w", errors.Unwrap(err)).Hint(spellings)
	}
	if err := refuseSecrets(address); err != nil {
		return Spec{}, err
	}
	address.Host, address.Path, address.RawPath = strings.ToLower(address.Host), strings.TrimRight(address.Path, "/"), ""
	if address.Host == "www.github.com" {
		address.Host = "github.com"
	}
	if address.Scheme != "file" && (address.Host == "" || address.Host[0] == '-') {
		return Spec{}, fmt.Errorf("%s has no host", text)
	}
	if !strings.HasPrefix(address.String(), address.Scheme+"://") { // git would take "file:" for a host
		return Spec{}, fmt.Errorf("%s has no path", text)
	}
	switch address.Scheme {
	case "ssh", "git", "file":
		return Spec{Kind: Git, Location: address.String()}.withRef(ref).checked()
	case "http", "https":
		address.User = nil
		return parseWebURL(address, ref)
	}
	return Spec{}, fault.New("%s:// is not a kind of source", address.Scheme).Hint(spellings)
}

// refuseSecrets keeps credentials out of skills.yaml and the lock.
func refuseSecrets(address *url.URL) error {
	_, secret := address.User.Password()
	for key := range address.Query() {
		key = strings.ToLower(key)
		secret = secret || slices.ContainsFunc([]string{"token", "sig", "secret", "key", "credential", "password"},
			func(word string) bool { return strings.Contains(key, word) })
	}
	if !secret {
		return nil
	}
	return fault.New("the URL for %s holds a credential, which would end up in skills.yaml and the lock", address.Host).
		Hint("leave it out; git takes credentials from its credential helper")
}

func parseWebURL(address *url.URL, ref string) (Spec, error) {
	if repository, rest, ok := splitBrowserPath(address.Path); ok && !isArchiveName(rest) {
		address.Path, address.RawQuery = repository, ""
		if strings.EqualFold(path.Base(rest), skill.DocumentFile) {
			rest = path.Dir(rest)
		}
		return Spec{Kind: Git, Location: address.String(), RefAndPath: rest}.checked()
	}
	switch {
	case address.Host == "github.com" && strings.Count(address.Path, "/") == 2: // a repository, even if named x.skill
	case isArchiveName(address.Path) || path.Base(address.Path) == skill.DocumentFile && !isForge(address.Host):
		return Spec{Kind: Download, Location: address.String()}.checked()
	case address.Path == "" || strings.Contains(address.Path, wellKnown):
		return Spec{Kind: Index, Location: address.String()}.checked()
	}
	spec := Spec{Kind: Git}.withRef(ref)
	if address.RawQuery = ""; address.Host == "github.com" {
		return spec.onGitHub(address.Path[1:])
	}
	spec.Location = address.String()
	return spec.checked()
}

// splitBrowserPath splits the path of GitHub's or GitLab's page for a folder
// or a file into the repository's path and what follows the marker.
func splitBrowserPath(urlPath string) (repository, rest string, ok bool) {
	for _, marker := range []string{"/-/tree/", "/-/blob/"} {
		if repository, rest, ok = strings.Cut(urlPath, marker); ok {
			return repository, rest, true
		}
	}
	if parts := strings.SplitN(urlPath, "/", 5); len(parts) == 5 && (parts[3] == "tree" || parts[3] == "blob") {
		return strings.Join(parts[:3], "/"), parts[4], true
	}
	return "", "", false
}

// onGitHub completes s from OWNER/REPO[/PATH][@SKILL or @RANGE].
func (s Spec) onGitHub(text string) (Spec, error) {
	if at := strings.LastIndex(text, "@"); at > strings.LastIndex(text, "/")+1 {
		if suffix := text[at+1:]; strings.IndexAny(suffix, "^~<>=*") == 0 {
			s.Range = suffix
		} else {
			s.Skill = norm.NFC.String(suffix)
		}
		text = text[:at]
	}
	parts := append(strings.SplitN(text, "/", 3), "", "")
	parts[1] = strings.TrimSuffix(parts[1], ".git")
	if parts[0] == "" || parts[1] == "" || strings.HasSuffix(parts[1], ".git") || strings.ContainsFunc(parts[0]+parts[1], func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}) || s.Ref != "" && s.Range != "" {
		return Spec{}, fault.New("%s is neither a folder here nor a repository on GitHub", text).Hint(spellings)
	}
	s.Location, s.Path = gitHub+parts[0]+"/"+parts[1], parts[2]
	return s.checked()
}
