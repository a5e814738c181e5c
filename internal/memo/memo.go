// Package memo does each piece of work once, however many goroutines ask for it.
package memo

import (
	"context"
	"errors"
	"sync"
)

// Map holds the outcome for each key. The zero value is ready to use.
type Map[V any] struct {
	mu    sync.Mutex
	calls map[string]func() (V, error)
}

// Get returns the outcome of the first compute that was given for key. A
// cancellation is not kept: it was that caller's answer, not the key's.
func (m *Map[V]) Get(key string, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	call, ok := m.calls[key]
	if !ok {
		if m.calls == nil {
			m.calls = map[string]func() (V, error){}
		}
		call = sync.OnceValues(compute)
		m.calls[key] = call
	}
	m.mu.Unlock()

	value, err := call()
	if errors.Is(err, context.Canceled) {
		m.mu.Lock()
		delete(m.calls, key)
		m.mu.Unlock()
	}
	return value, err
}
