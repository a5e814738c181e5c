package store

import (
	"context"
	"sync"

	"github.com/maypok86/otter/v2"
)

const (
	// memoryBytes bounds what a store remembers.
	memoryBytes = 64 << 20
	// entryOverhead is about what a key and its bookkeeping take.
	entryOverhead = 400
)

// memory holds what was read from storage. A key carries its repository's
// generation, so forgetting a repository is one increment, and a slow read
// that began before a change cannot be found after it.
type memory struct {
	values *otter.Cache[memoryKey, remembered]

	mu          sync.RWMutex
	clock       uint64
	floor       uint64 // the generation of every repository not listed
	generations map[string]uint64
}

type memoryKey struct {
	repository string
	generation uint64
	what       string
}

type remembered struct {
	value any
	size  int
}

func newMemory() *memory {
	return &memory{
		generations: map[string]uint64{},
		values: otter.Must(&otter.Options[memoryKey, remembered]{
			MaximumWeight: memoryBytes,
			Weigher:       func(_ memoryKey, r remembered) uint32 { return uint32(r.size + entryOverhead) },
		}),
	}
}

// Remember returns what load returns, from memory if it has been loaded since
// the repository last changed. Callers that ask at once share one load, and an
// error is not kept. The value is shared, so it must not be modified.
func Remember[T any](ctx context.Context, s *Store, repository, what string, load func(context.Context) (value T, size int, err error)) (T, error) {
	key := memoryKey{repository, s.memory.generation(repository), what}
	found, err := s.memory.values.Get(ctx, key, otter.LoaderFunc[memoryKey, remembered](
		func(ctx context.Context, _ memoryKey) (remembered, error) {
			// The first caller may hang up while others wait.
			value, size, err := load(context.WithoutCancel(ctx))
			return remembered{value, size}, err
		}))
	value, _ := found.value.(T)
	return value, translate(err)
}

func (m *memory) generation(repository string) uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return max(m.floor, m.generations[repository])
}

func (m *memory) forget(repository string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clock++
	m.generations[repository] = m.clock
}

func (m *memory) forgetAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clock++
	m.floor = m.clock
	clear(m.generations)
}
