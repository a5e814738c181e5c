package resolve

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/semaphore"
)

// memo stands before a catalog. It asks each question once, runs the scouts that
// ask ahead, and sorts the answers so that their order cannot matter.
type memo struct {
	ctx     context.Context
	cancel  context.CancelFunc
	catalog Catalog
	scouts  sync.WaitGroup
	places  *semaphore.Weighted // for scouts

	lists    answers[string, []*semver.Version]
	releases answers[[2]string, Release]
}

func newMemo(ctx context.Context, catalog Catalog) *memo {
	ctx, cancel := context.WithCancel(ctx)
	return &memo{ctx: ctx, cancel: cancel, catalog: catalog, places: semaphore.NewWeighted(MaxScouts)}
}

// close ends the calls whose answers turned out not to be needed.
func (m *memo) close() {
	m.cancel()
	m.scouts.Wait()
}

// scout fetches the first choice of each slot, in the background. The slots
// must be copies, since the search goes on changing its own.
func (m *memo) scout(slots []slot) {
	m.scouts.Go(func() {
		for i := range slots {
			if m.places.Acquire(m.ctx, 1) != nil {
				return
			}
			m.scouts.Go(func() {
				defer m.places.Release(1)
				for range slots[i].candidates(m, &passedOver{}) {
					break
				}
			})
		}
	})
}

// versions returns the versions of source, newest first.
func (m *memo) versions(source string) ([]*semver.Version, error) {
	return m.lists.get(source, func() ([]*semver.Version, error) {
		versions, err := m.catalog.Versions(m.ctx, source)
		return slices.SortedFunc(slices.Values(versions), newestFirst), err
	})
}

func (m *memo) release(source string, version *semver.Version) (Release, error) {
	return m.releases.get([2]string{source, version.String()}, func() (Release, error) {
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

func (a *answers[K, V]) get(key K, ask func() (V, error)) (V, error) {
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
		outcome.value, outcome.err = ask()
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
