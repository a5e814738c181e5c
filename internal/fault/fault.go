// Package fault gives an error the two things that its reader needs beside
// the cause: what kind of failure it is, and what to do next.
//
// Wrapping keeps both, so a caller adds its subject with fmt.Errorf and %w.
package fault

import (
	"errors"
	"fmt"
)

// Kind classifies a failure. Its value is the exit code.
type Kind int

const (
	// Failed means that the work could not be done: bad input, or the network.
	Failed Kind = 1
	// Misused means that the command line was wrong.
	Misused Kind = 2
	// Refused means that a check said no.
	Refused Kind = 3
)

// Error is an error with a kind and, perhaps, a next step.
type Error struct {
	kind Kind // zero leaves the kind to the wrapped error
	err  error
	hint string
}

// New formats an error as fmt.Errorf does. It keeps the kind of an error that
// it wraps, and is otherwise of kind Failed.
func New(format string, args ...any) *Error {
	return &Error{err: fmt.Errorf(format, args...)}
}

// Usage formats an error of kind Misused.
func Usage(format string, args ...any) *Error {
	return &Error{kind: Misused, err: fmt.Errorf(format, args...)}
}

// Refuse formats an error of kind Refused.
func Refuse(format string, args ...any) *Error {
	return &Error{kind: Refused, err: fmt.Errorf(format, args...)}
}

// Hint returns e with the one step that its reader should take next.
func (e *Error) Hint(format string, args ...any) *Error {
	return &Error{kind: e.kind, err: e.err, hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// KindOf returns the outermost kind in err's chain, or Failed.
func KindOf(err error) Kind {
	for e, ok := errors.AsType[*Error](err); ok; e, ok = errors.AsType[*Error](e.err) {
		if e.kind != 0 {
			return e.kind
		}
	}
	return Failed
}

// HintOf returns the outermost hint in err's chain, or "".
func HintOf(err error) string {
	for e, ok := errors.AsType[*Error](err); ok; e, ok = errors.AsType[*Error](e.err) {
		if e.hint != "" {
			return e.hint
		}
	}
	return ""
}
