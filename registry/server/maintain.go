package server

import (
	"context"
	"errors"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry/server/internal/store"
)

// Garbage counts what [Collect] found.
type Garbage = store.Garbage

// Collect deletes from storage all that no version needs, or with dryRun only
// counts it. The writer must be stopped; replicas may go on serving.
func Collect(ctx context.Context, options Options, dryRun bool) (garbage Garbage, err error) {
	err = maintain(ctx, options, func(s *Server) error {
		if !dryRun {
			// A purge that was cut short leaves pages, which gc must remove too.
			if err := s.catalog.Recover(ctx); err != nil {
				return err
			}
		}
		repositories, err := s.catalog.Repositories(ctx)
		if err == nil {
			garbage, err = s.store.Collect(ctx, repositories, dryRun)
		}
		return err
	})
	return garbage, err
}

// Reindex makes the catalogue and its search index anew from the releases in
// storage, and returns how many skills it has. The writer must be stopped.
func Reindex(ctx context.Context, options Options) (skills int, err error) {
	err = maintain(ctx, options, func(s *Server) error {
		err := s.catalog.Rebuild(ctx)
		if skills = s.catalog.Len(); err == nil && s.catalog.LeftOut() > 0 {
			return fault.New("the index is made, but storage has lost or damaged %d of the versions; the log names them", s.catalog.LeftOut()).
				Hint("restore a whole backup, or purge each one and publish it under a new number")
		}
		return err
	})
	return skills, err
}

func maintain(ctx context.Context, options Options, work func(*Server) error) error {
	s, err := connect(ctx, options, store.Maintain)
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.Close())
}
