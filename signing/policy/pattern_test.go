package policy

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestPatternsAreTakenAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]Pattern{
		"oci://GHCR.io/acme/skills/**":             "ghcr.io/acme/skills/**",
		"ghcr.io/acme/":                            "ghcr.io/acme/**",
		"https://github.com/Acme/Skills.git/Notes": "github.com/acme/skills/Notes",
		"acme/skills/**":                           "github.com/acme/skills/**",
		"git@git.acme.com:AI/skills.git/**":        "git.acme.com/AI/skills/**",
		"ssh://git@git.acme.com/ai/*":              "git.acme.com/ai/*",
		"https://acme.com:443/files/**":            "acme.com/files/**",
		"oci://registry/skills/*":                  "registry/skills/*",
		"localhost:5000/**":                        "localhost:5000/**",
		"[::1]:5000/skills/*":                      "[::1]:5000/skills/*",
		"*.acme.com/**":                            "*.acme.com/**",
		"acme.com/\u1112\u1161\u11ab":              "acme.com/한",
		"local":                                    Local,
		"**":                                       AnySource,
	} {
		if got, err := ParsePattern(typed); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
	for typed, want := range map[string]string{
		"":                        "is needed",
		"./skills":                "is a path",
		`C:\skills`:               "is a path",
		"*":                       "names no path",
		"ghcr.io":                 "names no path",
		"ghcr.io/acme**":          "not alone",
		"ghcr.io/acme/../x":       `".."`,
		"ghcr.io/acme/notes@^1.2": "version or ref",
		"ghcr.io/acme/notes:v1":   "version or ref",
		"acme/skills#main":        "version or ref",
	} {
		_, err := ParsePattern(typed)
		wantError(t, err, want)
	}
}

func TestLookAlikeSourcesDoNotMatch(t *testing.T) {
	const pattern Pattern = "ghcr.io/acme/**"
	for _, source := range []string{
		"ghcr.io/acme-evil/notes", "ghcr.io.evil.com/acme/notes", "evil.com/ghcr.io/acme/notes", "ghcr.io:8443/acme/notes",
		"ghcr.io/acme/../evil", "ghcr.io/acme/%2e%2e/evil", "ghcr.io/acme/x%2f..%2f..%2fevil", `ghcr.io/acme/x\..\..\evil`, Local, "",
	} {
		if pattern.Matches(source) || pattern.MatchesUnder(source) {
			t.Errorf("%q matches", source)
		}
	}
}

func TestMatchingAgreesWithDoublestar(t *testing.T) {
	path := func(parts ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4), func(drawn []string) string { return strings.Join(drawn, "/") })
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern, source := Pattern(path("a", "b", "*", "a*", "*a*b", "**").Draw(t, "pattern")), path("a", "b", "ab", "bab").Draw(t, "source")
		// The last part keeps clear of how each treats a trailing "**".
		if got, want := (pattern + "/z").Matches(source+"/z"), doublestar.MatchUnvalidated(string(pattern)+"/z", source+"/z"); got != want {
			t.Fatalf("got %t, want %t", got, want)
		}
		for prefix := range source {
			if source[prefix] == '/' && pattern.Matches(source) && !pattern.MatchesUnder(source[:prefix]) {
				t.Fatalf("the prefix %q is refused", source[:prefix])
			}
		}
	})
}

func FuzzParsePattern(f *testing.F) {
	for _, seed := range []string{"git@host:o/r.git", "oci://a.b/c/", "x://", "@:", "a.b/%2e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if pattern, err := ParsePattern(text); err == nil && (pattern == "" || pattern.Matches(text) && !pattern.MatchesUnder(text)) {
			t.Errorf("%q gives %q", text, pattern)
		}
	})
}
