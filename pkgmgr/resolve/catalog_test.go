package resolve_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
)

// catalog is a registry in memory that records what it is asked.
type catalog struct {
	versions map[string][]*semver.Version
	releases map[string]resolve.Release // by SOURCE@VERSION
	onCall   func(call string) error

	mutex sync.Mutex
	calls []string
}

// newCatalog takes lines such as "a@1.0.0 b@^1 other/c" and "a@1.1.0 yanked".
func newCatalog(lines ...string) *catalog {
	c := &catalog{versions: map[string][]*semver.Version{}, releases: map[string]resolve.Release{}}
	for _, line := range lines {
		line, yanked := strings.CutSuffix(line, " yanked")
		id, dependencies, _ := strings.Cut(line, " ")
		source, version, _ := strings.Cut(id, "@")
		c.versions[source] = append(c.versions[source], semver.MustParse(version))
		c.releases[id] = resolve.Release{Dependencies: requirements(dependencies), Yanked: yanked}
	}
	return c
}

func (c *catalog) record(call string) error {
	c.mutex.Lock()
	c.calls = append(c.calls, call)
	c.mutex.Unlock()
	if c.onCall != nil {
		return c.onCall(call)
	}
	return nil
}

func (c *catalog) Versions(_ context.Context, source string) ([]*semver.Version, error) {
	return c.versions[source], c.record(source)
}

func (c *catalog) Release(_ context.Context, source string, version *semver.Version) (resolve.Release, error) {
	id := source + "@" + version.String()
	return c.releases[id], c.record(id)
}

func (c *catalog) asked() string { return strings.Join(slices.Sorted(slices.Values(c.calls)), " ") }

func nameOf(source string) string { return source[strings.LastIndexByte(source, '/')+1:] }

// requirements reads words such as "a", "b@^1" and "other/c@1.0.0".
func requirements(words string) []resolve.Requirement {
	var all []resolve.Requirement
	for word := range strings.FieldsSeq(words) {
		source, text, _ := strings.Cut(word, "@")
		wanted, err := resolve.ParseRange(text)
		if err != nil {
			panic(err)
		}
		all = append(all, resolve.Requirement{Name: nameOf(source), Source: source, Range: wanted})
	}
	return all
}

// request takes roots as requirements does, and pins such as "a@1.0.0", with "="
// before a frozen one and "+" before one to update.
func request(roots, pins string) resolve.Request {
	r := resolve.Request{Locked: map[string]resolve.Pin{}}
	for _, requirement := range requirements(roots) {
		r.Roots = append(r.Roots, resolve.Root{Requirement: requirement, By: "skills.yaml"})
	}
	for word := range strings.FieldsSeq(pins) {
		source, version, _ := strings.Cut(strings.TrimLeft(word, "=+"), "@")
		mode := map[byte]resolve.Mode{'=': resolve.Frozen, '+': resolve.Update}[word[0]]
		r.Locked[nameOf(source)] = resolve.Pin{Source: source, Version: semver.MustParse(version), Mode: mode}
	}
	return r
}

// outcome words a result as "a@1.0.0 b@2.0.0", or gives the error.
func outcome(choices map[string]resolve.Choice, err error) string {
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		words = append(words, fmt.Sprintf("%s@%v", choices[name].Source, choices[name].Version))
	}
	return strings.Join(words, " ")
}
