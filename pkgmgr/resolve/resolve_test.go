package resolve_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
)

func team() *catalog {
	return newCatalog(
		"g@1.0.0", "g@1.1.0", "g@2.0.0", "g@2.1.0-beta.1", "g@2.2.0 yanked",
		"a@1.0.0 g@^1", "a@1.1.0 g@^1.1", "a@2.0.0 g@^2",
		"b@1.0.0 g@^1", "b@2.0.0 g@^2",
		"top@1.0.0 b@^1", "loose@1.0.0 g", "fork@1.0.0 other/g", "other/g@1.0.0",
		"ping@1.0.0 pong", "pong@1.0.0 ping@^1", "early@0.1.0-rc.1",
	)
}

func TestChoices(t *testing.T) {
	for _, c := range []struct{ claim, roots, pins, want string }{
		{"newest, but not yanked or a pre-release", "g", "", "g@2.0.0"},
		{"a bare version is exact", "g@1.0.0", "", "g@1.0.0"},
		{"a range can ask for a pre-release", "g@^2.1.0-0", "", "g@2.1.0-beta.1"},
		{"a root's pre-release suits dependencies", "a g@2.1.0-beta.1", "", "a@2.0.0 g@2.1.0-beta.1"},
		{"backtracks", "a top", "", "a@1.1.0 b@1.0.0 g@1.1.0 top@1.0.0"},
		{"cycles are fine", "ping", "", "ping@1.0.0 pong@1.0.0"},
		{"the lock comes first", "a", "a@1.0.0 g@1.0.0 b@1.0.0", "a@1.0.0 g@1.0.0"},
		{"a yanked version stays locked", "g", "g@2.2.0", "g@2.2.0"},
		{"a lock out of range gives way", "a@^2", "a@1.0.0 g@1.0.0", "a@2.0.0 g@2.0.0"},
		{"a lock of another source does not count", "g", "other/g@1.0.0", "g@2.0.0"},
		{"a new skill fits around the lock", "a loose", "loose@1.0.0 g@1.0.0", "a@1.0.0 g@1.0.0 loose@1.0.0"},
		{"the lock moves if it must", "a@^2 b", "b@1.0.0 g@1.0.0", "a@2.0.0 b@2.0.0 g@2.0.0"},
		{"an update moves the dependency that it needs", "a", "+a@1.0.0 =g@1.0.0", "a@2.0.0 g@2.0.0"},
		{"an update moves nothing else", "a b", "+a@1.0.0 =b@1.0.0 =g@1.0.0", "a@1.1.0 b@1.0.0 g@1.1.0"},
		{"an update leaves a dependency that still suits", "b@^1", "+b@1.0.0 =g@1.0.0", "b@1.0.0 g@1.0.0"},
		{"a dependency can be updated alone", "a", "=a@1.0.0 +g@1.0.0", "a@1.0.0 g@1.1.0"},
		{"an update leaves a yanked version", "g", "+g@2.2.0", "g@2.0.0"},
		{"unless there is no other", "g@^2.2", "+g@2.2.0", "g@2.2.0"},
	} {
		if got := outcome(resolve.Resolve(t.Context(), team(), request(c.roots, c.pins))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.claim, got, c.want)
		}
	}
}

func TestConflictsSayWhoWantsWhat(t *testing.T) {
	for _, c := range []struct{ roots, pins, want, hint string }{
		{"a@^2 top", "", `no version of g suits all that want it:
  skills.yaml wants a ^2, and a 2.0.0 wants g ^2
  skills.yaml wants top, and top 1.0.0 wants b ^1, and b 1.0.0 wants g ^1`, "another version"},
		{"fork loose", "", `g is wanted from two sources, and a scope holds one skill of a name:
  skills.yaml wants fork, and fork 1.0.0 wants g from other/g
  skills.yaml wants loose, and loose 1.0.0 wants g from g`, "--as"},
		{"a@^2 b", "+a@1.0.0 =b@1.0.0 =g@1.0.0", `no version of g suits all that want it:
  skills.yaml wants a ^2, and a 2.0.0 wants g ^2
  skills.yaml wants b, and b 1.0.0 (locked) wants g ^1`, "let b move too"},
		{"a@^3", "", "no version of a matches (it has 2.0.0, 1.1.0, 1.0.0):\n  skills.yaml wants a ^3", "skillpm info a"},
		{"g@^2.2", "", "only yanked versions of g match (2.2.0):\n  skills.yaml wants g ^2.2", "available"},
		{"early", "", "only pre-releases of early match (0.1.0-rc.1), and the range does not name one:\n  skills.yaml wants early", "available"},
		{"acme/none", "", "acme/none has no versions:\n  skills.yaml wants none", "available"},
	} {
		_, err := resolve.Resolve(t.Context(), team(), request(c.roots, c.pins))
		if _, ok := errors.AsType[*resolve.Conflict](err); !ok || err.Error() != c.want || !strings.Contains(fault.HintOf(err), c.hint) {
			t.Errorf("%s: got\n%v\nhint: %s\nwant\n%s", c.roots, err, fault.HintOf(err), c.want)
		}
	}
}

func TestFixedRootStandsInForADependency(t *testing.T) {
	for version, want := range map[string]string{
		"":      "b@1.0.0 ./g@<nil> other/x@1.0.0",
		"1.5.0": "b@1.0.0 ./g@1.5.0 other/x@1.0.0",
		"3.0.0": "g is held at 3.0.0, which does not suit all that want it:\n  skills.yaml wants g from ./g\n  skills.yaml wants b ^1, and b 1.0.0 wants g ^1",
	} {
		r := request("./g b@^1", "")
		r.Roots[0].Fixed = &resolve.Fixed{Dependencies: requirements("other/x")}
		if version != "" {
			r.Roots[0].Fixed.Version = semver.MustParse(version)
		}
		registry := newCatalog("b@1.0.0 g@^1", "other/x@1.0.0")
		if got := outcome(resolve.Resolve(t.Context(), registry, r)); got != want || strings.Contains(registry.asked(), "g") {
			t.Errorf("version %q: asked for %s and got\n%s", version, registry.asked(), got)
		}
	}
}

func TestOnlyFirstChoicesAreAskedFor(t *testing.T) {
	for _, c := range []struct{ roots, pins, calls string }{
		{"a@^1 b", "a@1.0.0 b@1.0.0 g@1.0.0", "a@1.0.0 b@1.0.0 g@1.0.0"},
		{"loose top@1.0.0 b@^1", "", "b b@1.0.0 g g@1.1.0 loose loose@1.0.0 top top@1.0.0"},
		{"g", "", "g g@2.0.0 g@2.2.0"},
		{"b@^1 loose", "+b@1.0.0 =loose@1.0.0 =g@1.0.0", "b b@1.0.0 g@1.0.0 loose@1.0.0"},
	} {
		registry := team()
		if _, err := resolve.Resolve(t.Context(), registry, request(c.roots, c.pins)); err != nil || registry.asked() != c.calls {
			t.Errorf("%s: asked for %s, want %s (%v)", c.roots, registry.asked(), c.calls, err)
		}
	}
}

func TestFailureNeverLeadsToAnOlderVersion(t *testing.T) {
	outage := errors.New("503")
	for _, failing := range []string{"a", "a@2.0.0", "g", "g@2.2.0", "g@2.0.0"} {
		registry := team()
		registry.onCall = func(call string) error { return map[string]error{failing: outage}[call] }
		if choices, err := resolve.Resolve(t.Context(), registry, request("a", "")); !errors.Is(err, outage) {
			t.Errorf("with %s failing: %s", failing, outcome(choices, err))
		}
	}
}

func TestFailedGuessDoesNotCount(t *testing.T) {
	registry := team()
	registry.onCall = func(call string) error { return map[string]error{"g@2.0.0": errors.New("503")}[call] }
	if got := outcome(resolve.Resolve(t.Context(), registry, request("b@^1 g", ""))); got != "b@1.0.0 g@1.1.0" {
		t.Errorf("got %s", got)
	}
}

func TestCancellingStopsTheSearch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	registry := team()
	registry.onCall = func(string) error { cancel(); return nil }
	if _, err := resolve.Resolve(ctx, registry, request("a", "")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The clock in a synctest bubble is simulated, so it counts round trips.
func TestCallsGoOutTogetherUpToTheBound(t *testing.T) {
	for skills, want := range map[int]time.Duration{resolve.MaxScouts: 4, 2 * resolve.MaxScouts: 8} {
		synctest.Test(t, func(t *testing.T) {
			var lines, roots []string
			for i := range skills {
				lines = append(lines, fmt.Sprintf("s%d@1.0.0 d%d", i, i), fmt.Sprintf("d%d@1.0.0", i))
				roots = append(roots, fmt.Sprint("s", i))
			}
			registry := newCatalog(lines...)
			registry.onCall = func(string) error { time.Sleep(time.Second); return nil }
			start := time.Now()
			_, err := resolve.Resolve(t.Context(), registry, request(strings.Join(roots, " "), ""))
			if trips := time.Since(start) / time.Second; err != nil || trips != want || len(registry.calls) != 4*skills {
				t.Errorf("%d skills took %d round trips and %d calls (%v)", skills, trips, len(registry.calls), err)
			}
		})
	}
}

// withVersions returns lines for versions 1.0.0 to 1.19.0 of a skill.
func withVersions(name, dependencies string) []string {
	var lines []string
	for minor := range 20 {
		lines = append(lines, fmt.Sprintf("%s@1.%d.0 %s", name, minor, dependencies))
	}
	return lines
}

func TestHopelessCasesDoNotExplode(t *testing.T) {
	lines := append(withVersions("g", ""), "g@2.0.0")
	lines = append(lines, withVersions("z", "g@^2")...)
	bystanders := ""
	for i := range 40 {
		lines = append(lines, withVersions(fmt.Sprint("s", i), "g@^1")...)
		lines = append(lines, withVersions(fmt.Sprint("link", i), fmt.Sprint("link", i+1))...)
		bystanders += fmt.Sprint(" s", i)
	}
	for roots, name := range map[string]string{"z" + bystanders: "g", "g z" + bystanders: "g", "link0" + bystanders: "link40"} {
		_, err := resolve.Resolve(t.Context(), newCatalog(lines...), request(roots, ""))
		if conflict, ok := errors.AsType[*resolve.Conflict](err); !ok || conflict.Name != name {
			t.Errorf("%.8s…: %v", roots, err)
		}
	}
}

// Each skill has four major versions and three dependencies, and one range in ten
// lags a major behind. In their natural order the search would reach its limit.
func TestTangledGraphIsSolved(t *testing.T) {
	random := rand.New(rand.NewPCG(0, 2))
	var lines, roots []string
	for i := range 500 {
		roots = append(roots, fmt.Sprint("s", i))
		var dependencies []int
		for range min(3, 499-i) {
			dependencies = append(dependencies, i+1+random.IntN(499-i))
		}
		for n := range 20 {
			line := fmt.Sprintf("s%d@%d.%d.0", i, 1+n/5, n%5)
			for _, dependency := range dependencies {
				major := 1 + n/5
				if major > 1 && random.IntN(10) == 0 {
					major--
				}
				line += fmt.Sprintf(" s%d@^%d", dependency, major)
			}
			lines = append(lines, line)
		}
	}
	if _, err := resolve.Resolve(t.Context(), newCatalog(lines...), request(strings.Join(roots[:50], " "), "")); err != nil {
		t.Error(err)
	}
}

// No search of this kind can soon show that 13 pigeons do not fit 12 holes.
func TestSearchGivesUpAtItsLimit(t *testing.T) {
	var lines, roots []string
	for pigeon := 1; pigeon <= 13; pigeon++ {
		roots = append(roots, fmt.Sprint("pigeon", pigeon))
		for hole := 1; hole <= 12; hole++ {
			lines = append(lines, fmt.Sprintf("pigeon%d@%d.0.0 hole%d@%d", pigeon, hole, hole, pigeon), fmt.Sprintf("hole%d@%d.0.0", hole, pigeon))
		}
	}
	if _, err := resolve.Resolve(t.Context(), newCatalog(lines...), request(strings.Join(roots, " "), "")); !errors.Is(err, resolve.ErrTooComplex) {
		t.Errorf("got %v", err)
	}
}

func TestParseRangeRefusesWhatIsNotOne(t *testing.T) {
	for _, text := range []string{"main", "latest", "^", "1.2.3.4", strings.Repeat("1", 1000)} {
		if _, err := resolve.ParseRange(text); err == nil || fault.HintOf(err) == "" {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

// BenchmarkResolve has 500 skills of 20 versions, each with three dependencies.
// In the second case one range in ten has a ceiling, so choices must be undone.
func BenchmarkResolve(b *testing.B) {
	for _, ceilings := range []int{0, 10} {
		random := rand.New(rand.NewPCG(1, 2))
		var lines, roots []string
		for i := range 500 {
			roots = append(roots, fmt.Sprint("s", i))
			for minor := range 20 {
				line := fmt.Sprintf("s%d@1.%d.0", i, minor)
				for range min(3, 499-i) {
					wanted := fmt.Sprintf("^1.%d", random.IntN(minor/2+1))
					if random.IntN(100) < ceilings {
						wanted = fmt.Sprintf("<1.%d", 5+random.IntN(15))
					}
					line += fmt.Sprintf(" s%d@%s", i+1+random.IntN(499-i), wanted)
				}
				lines = append(lines, line)
			}
		}
		registry, r := newCatalog(lines...), request(strings.Join(roots, " "), "")
		b.Run(fmt.Sprintf("ceilings=%d%%", ceilings), func(b *testing.B) {
			for b.Loop() {
				registry.calls = nil
				if choices, err := resolve.Resolve(b.Context(), registry, r); len(choices) != 500 {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(registry.calls)), "calls/op")
		})
	}
}
