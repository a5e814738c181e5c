package store

import (
	"context"
	"errors"

	"github.com/skillpm/skillpm/internal/fault"
)

const (
	formatFile = "format"
	// formatVersion rises with any change to what is stored that an older server
	// would misread. The catalogue is derived, and has a version of its own.
	formatVersion = 1
)

// Mode says what a store is opened for.
type Mode int

const (
	// Replicate only reads, and may start before the writer ever has.
	Replicate Mode = iota
	// Write begins a registry if the location has none.
	Write
	// Maintain writes too, but takes a location with no registry for a mistake.
	Maintain
)

func (s *Store) prepareFormat(ctx context.Context, mode Mode) error {
	switch err := s.checkFormat(ctx); {
	case !errors.Is(err, ErrNotFound):
		return err
	case mode == Write:
		return s.Put(ctx, formatFile, formatVersion)
	case mode == Maintain:
		return fault.New("it holds no registry").Hint("give the --data and the --storage that `serve` has")
	}
	return nil
}

func (s *Store) checkFormat(ctx context.Context) error {
	var version int
	if _, err := s.Get(ctx, formatFile, &version); err != nil {
		return err
	}
	if version > formatVersion {
		return fault.New("it is in format %d, and this skillpm-registry reads up to %d", version, formatVersion).
			Hint("upgrade skillpm-registry")
	}
	return nil
}

// Ping reports whether the storage answers, and is still in a format that this
// server reads.
func (s *Store) Ping(ctx context.Context) error { return ignoreNotFound(s.checkFormat(ctx)) }
