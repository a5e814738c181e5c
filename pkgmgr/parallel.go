package pkgmgr

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// networkWorkers is how many skills wait on the network at once.
const networkWorkers = 32

// each calls work for every item, at most workers at once, and reports each
// one finished as a step of activity. The first error stops the rest.
func each[T any](ctx context.Context, m *Manager, activity string, workers int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next, done atomic.Int64
	if len(items) > 0 {
		m.report(Event{Activity: activity, Total: len(items)})
	}
	for range min(workers, len(items)) {
		group.Go(func() error {
			for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, items[i-1]); err != nil {
					return err
				}
				m.report(Event{Activity: activity, Done: int(done.Add(1)), Total: len(items)})
			}
			return nil
		})
	}
	return group.Wait()
}
