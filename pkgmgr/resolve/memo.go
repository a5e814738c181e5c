package resolve

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/semaphore"
)

// memo stands before a catalog. It asks each question once, bounds the calls in
// flight, and sorts the answers so that their order cannot matter.
type memo struct {
	ctx     context.Context
	cancel  context.CancelFunc
	catalog Catalog
	calls   *semaphore.Weighted
	scouts  sync.WaitGroup

	lists    answers[string, []*semver.Version]
	releases answers[[2]string, Release]
}

func newMemo(ctx context.Context, catalog Catalog) *memo {
	ctx, cancel := context.WithCancel(ctx)
	return &memo{ctx: ctx, cancel: cancel, catalog: catalog, calls: semaphore.NewWeighted(MaxCalls)}
}

// close ends the calls whose answers turned out not to be needed.
func (m *memo) close() {
	m.cancel()
	m.scouts.Wait()
}

// versions returns the versions of source, newest first.
func (m *memo) versions(source string) ([]*semver.Version, error) {
	return m.lists.get(m, source, func() ([]*semver.Version, error) {
		versions, err := m.catalog.Versions(m.ctx, source)
		return slices.SortedFunc(slices.Values(versions), newestFirst), err
	})
}

func (m *memo) release(source string, version *semver.Version) (Release, error) {
	return m.releases.get(m, [2]string{source, version.String()}, func() (Release, error) {
		release, err := m.catalog.Release(m.ctx, source, version)
		release.Dependencies = sortedRequirements(release.Dependencies)
		return release, err
	})
}

// answers keeps the outcome of each call, a failure too. So an error met while
// looking ahead waits, and counts only if the search asks the same question.
type answers[K comparable, V any] struct {
	mutex sync.Mutex
	byKey map[K]*answer[V]
}

type answer[V any] struct {
	ready chan struct{} // closed once value and err are set
	value V
	err   error
}

func (a *answers[K, V]) get(m *memo, key K, ask func() (V, error)) (V, error) {
	a.mutex.Lock()
	outcome, asked := a.byKey[key]
	if !asked {
		if a.byKey == nil {
			a.byKey = map[K]*answer[V]{}
		}
		outcome = &answer[V]{ready: make(chan struct{})}
		a.byKey[key] = outcome
	}
	a.mutex.Unlock()

	if !asked {
		if outcome.err = m.calls.Acquire(m.ctx, 1); outcome.err == nil {
			outcome.value, outcome.err = ask()
			m.calls.Release(1)
		}
		close(outcome.ready)
	}
	<-outcome.ready
	return outcome.value, outcome.err
}

// newestFirst also orders versions that differ only in their build metadata.
func newestFirst(a, b *semver.Version) int {
	return cmp.Or(b.Compare(a), cmp.Compare(a.Original(), b.Original()))
}

func sortedRequirements(requirements []Requirement) []Requirement {
	return slices.SortedFunc(slices.Values(requirements), compareRequirements)
}

func compareRequirements(a, b Requirement) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Range.text, b.Range.text))
}
