package server

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/server/token"
)

const (
	// replicationInterval is how far a replica lags. Each round is two small reads.
	replicationInterval = time.Second
	// tokenGrace is how long a replica that cannot read the storage goes on
	// accepting the writer's tokens, any of which may have been revoked.
	tokenGrace = time.Minute

	sharedTokensFile = "tokens.json"
)

// replicate keeps a replica up with the writer, or offers the writer's tokens
// to its replicas, until ctx ends.
func (s *Server) replicate(ctx context.Context) {
	ticker := time.NewTicker(replicationInterval)
	defer ticker.Stop()
	tokensFresh := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := s.shareTokens(ctx)
		if err == nil {
			tokensFresh = time.Now()
		} else if s.options.ReadOnly && time.Since(tokensFresh) > tokenGrace {
			s.guard.Adopt(nil)
		}
		if s.options.ReadOnly {
			err = errors.Join(err, s.catalog.Follow(ctx))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("replication failed", "error", err)
		}
	}
}

// shareTokens passes the hashes of the writer's tokens through the storage.
func (s *Server) shareTokens(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tokenGrace/4)
	defer cancel()
	if s.options.ReadOnly {
		var tokens token.Set
		if _, err := s.store.Get(ctx, sharedTokensFile, &tokens); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		s.guard.Adopt(tokens)
		return nil
	}
	tokens, err := s.guard.File.Load()
	if err != nil || s.sharedTokens != nil && reflect.DeepEqual(tokens, *s.sharedTokens) {
		return err
	}
	if err := s.store.Put(ctx, sharedTokensFile, tokens); err != nil {
		return err
	}
	s.sharedTokens = &tokens
	return nil
}
