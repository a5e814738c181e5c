package term

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	xterm "golang.org/x/term"
)

// ErrNotInteractive is the result of asking for text or a choice off a terminal.
var ErrNotInteractive = errors.New("there is no terminal to ask on")

// Ask asks for one line of text.
func (t *Terminal) Ask(ctx context.Context, question string) (string, error) {
	if !t.Interactive() {
		return "", ErrNotInteractive
	}
	defer t.status.suspend()()
	t.Err.Printf("%s ", Bold.Text(question))
	answer, err := await(ctx, func() (string, error) { return bufio.NewReader(t.In).ReadString('\n') })
	if err != nil {
		t.Err.Printf("\n")
	}
	return strings.TrimSpace(answer), err
}

// Confirm asks a question to which the answer is no unless the user says yes,
// and so always off a terminal.
func (t *Terminal) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := t.Ask(ctx, question+" [y/N]")
	if errors.Is(err, io.EOF) || errors.Is(err, ErrNotInteractive) {
		return false, nil
	}
	switch strings.ToLower(answer) {
	case "y", "yes", "ㅛ", "네", "예": // ㅛ is the Y key with Hangul input on
		return err == nil, err
	default:
		return false, err
	}
}

// Password asks for a secret, without echoing it.
func (t *Terminal) Password(ctx context.Context, question string) (string, error) {
	if !t.Interactive() {
		return "", ErrNotInteractive
	}
	input := int(t.In.Fd())
	before, err := xterm.GetState(input)
	if err != nil {
		return "", err
	}
	defer t.status.suspend()()
	t.Err.Printf("%s ", Bold.Text(question))
	secret, err := await(ctx, func() ([]byte, error) { return xterm.ReadPassword(input) })
	t.Err.Printf("\n")
	// After Ctrl-C, ReadPassword is still waiting and has not turned echo back on.
	return string(secret), errors.Join(err, xterm.Restore(input, before))
}

// await lets a read from the keyboard be interrupted. The read itself cannot be
// stopped, and is left behind for the moment that the process has left.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
