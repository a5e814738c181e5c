package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
)

// Local is the source of every folder and archive on disk.
const Local = "local"

// Pattern matches sources. A "*" stands for any text between two slashes, and
// "**" for any number of whole parts, none included.
type Pattern string

// ParsePattern reads a pattern as people type sources: with a scheme, as
// git@host:path, with ".git", or as GitHub's owner/repo. A trailing slash
// means everything beneath.
func ParsePattern(text string) (Pattern, error) {
	rest := strings.TrimSpace(text)
	if rest == "" {
		return "", fault.New("a source pattern is needed").Hint(`such as ghcr.io/acme/skills/**, or "**" for any source`)
	}
	if strings.ContainsAny(rest[:1], "./~") || strings.Contains(rest, `\`) || strings.HasPrefix(rest, "file://") {
		return "", fault.New("the pattern %q is a path", text).Hint("write %q, which stands for all folders and archives on disk", Local)
	}
	_, afterScheme, hasScheme := strings.Cut(rest, "://")
	if hasScheme {
		rest = afterScheme
	}
	host, _, _ := strings.Cut(rest, "/")
	switch user, _, hasUser := strings.Cut(host, "@"); {
	case hasUser && hasScheme:
		rest = rest[len(user)+1:]
	case hasUser && strings.Contains(host[len(user):], ":"):
		rest = strings.Replace(rest[len(user)+1:], ":", "/", 1)
	case !hasScheme && host != rest && host != "localhost" && !strings.ContainsAny(host, ".:*"):
		rest = "github.com/" + rest
	case !hasScheme && host == rest && host != Local && host != "**":
		return "", fault.New("the pattern %q names no path on a host", text).Hint("write HOST/PATH; HOST/** is everything on a host")
	}
	if strings.HasSuffix(rest, "/") {
		rest += "**"
	}

	parts, ok := splitSource(rest)
	if !ok {
		return "", fmt.Errorf(`the pattern %q has a "." or ".." in its path`, text)
	}
	for i, part := range parts {
		switch {
		case part != "**" && strings.Contains(part, "**"):
			return "", fault.New(`in the pattern %q, "**" is not alone between slashes`, text).Hint(`write "/**", or one "*"`)
		case strings.ContainsAny(part, "#?") || i > 0 && strings.ContainsAny(part[1:], "@:"):
			return "", fault.New("the pattern %q has a version or ref, and patterns match only where a skill comes from", text).
				Hint("leave it out; deny.content refuses one version by its content hash")
		}
	}
	return Pattern(strings.Join(parts, "/")), nil
}

// splitSource returns the parts of a source or pattern in the form in which
// they are compared. It fails for a path that a server might resolve to
// somewhere else.
func splitSource(source string) ([]string, bool) {
	parts := strings.FieldsFunc(norm.NFC.String(source), func(r rune) bool { return r == '/' })
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			part = plain
		}
		if part == "." || strings.HasPrefix(part, "..") || strings.ContainsAny(part, `/\`) {
			return nil, false
		}
		switch {
		case i == 0:
			part = strings.TrimSuffix(strings.ToLower(part), ":443")
		case i <= 2 && parts[0] == "github.com": // which ignores the case of owner and repository
			part = strings.ToLower(part)
		}
		if name, isRepository := strings.CutSuffix(part, ".git"); i > 0 && isRepository && name != "" {
			part = name
		}
		parts[i] = part
	}
	return parts, len(parts) > 0
}

// Matches reports whether p matches source.
func (p Pattern) Matches(source string) bool {
	reached := p.walk(source)
	return reached[len(reached)-1]
}

// MatchesUnder reports whether p matches prefix, or could match something
// beneath it.
func (p Pattern) MatchesUnder(prefix string) bool {
	return slices.Contains(p.walk(prefix), true)
}

// walk reports, for each count of p's leading parts, whether those parts can
// account for the whole of source. Following all counts at once, instead of
// backtracking, keeps a project's pattern from taking exponential time.
func (p Pattern) walk(source string) []bool {
	pattern := strings.Split(string(p), "/")
	reached := make([]bool, len(pattern)+1)
	parts, ok := splitSource(source)
	reached[0] = ok
	for {
		for i, want := range pattern {
			reached[i+1] = reached[i+1] || reached[i] && want == "**"
		}
		if len(parts) == 0 {
			return reached
		}
		next := make([]bool, len(reached))
		for i, want := range pattern {
			switch {
			case !reached[i]:
			case want == "**":
				next[i] = true
			case matchText(want, parts[0]):
				next[i+1] = true
			}
		}
		reached, parts = next, parts[1:]
	}
}

// matchText matches text to a pattern in which only "*" is special. path.Match
// would also read the brackets of an IPv6 host, and stop at a slash in a ref.
func matchText(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}
