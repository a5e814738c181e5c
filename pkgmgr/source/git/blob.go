package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/skill"
)

// reader is a running `git cat-file --batch`. A repository keeps one for each
// core, since inflating is most of the work.
type reader struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func (r *Repository) startReader(ctx context.Context) (*reader, error) {
	// Close ends it. The context of whoever happened to start it must not.
	// It is not told of the remote, or it would fetch a missing blob unwatched.
	cmd := command(context.WithoutCancel(ctx), r.dir,
		"-c", "core.packedGitLimit=32m", "-c", "core.packedGitWindowSize=8m", "-c", "protocol.allow=never", "cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &reader{cmd, requests, bufio.NewReaderSize(replies, 64<<10)}, nil
}

func (r *reader) stop() {
	_ = r.requests.Close()
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}

// ask requests a blob and returns its size. Its bytes and a newline follow.
func (r *reader) ask(id string) (int64, error) {
	if _, err := io.WriteString(r.requests, id+"\n"); err != nil {
		return 0, err
	}
	header, err := r.replies.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return 0, fmt.Errorf("git cannot read the blob %s", id)
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err == nil && size > skill.MaxBytes {
		err = fmt.Errorf("a file is larger than the limit of %d MiB", skill.MaxBytes>>20)
	}
	return size, err
}

func (r *Repository) openBlob(ctx context.Context, id string) (_ io.ReadCloser, err error) {
	// This fetches only what no batch foresaw, such as the target of a link.
	if err := r.fetchBlobs(context.WithoutCancel(ctx), id); err != nil {
		return nil, err
	}
	b := &blob{pool: r.readers, reader: <-r.readers, left: -1}
	if b.reader == nil {
		b.reader, err = r.startReader(ctx)
	}
	if err == nil {
		var size int64
		if size, err = b.reader.ask(id); err == nil {
			b.left = size
			return b, nil
		}
	}
	return nil, errors.Join(err, b.Close())
}

// blob is one reply, which has a reader to itself until it is read to the end
// or closed. So a caller that reads a file twice cannot wait for itself.
type blob struct {
	pool   chan *reader
	reader *reader
	left   int64
}

func (b *blob) Read(p []byte) (int, error) {
	if b.left == 0 {
		_ = b.Close()
		return 0, io.EOF
	}
	n, err := b.reader.replies.Read(p[:min(int64(len(p)), b.left)])
	if b.left -= int64(n); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Close gives the reader back, or replaces it if it is part-way through a reply.
func (b *blob) Close() error {
	if b.pool == nil {
		return nil
	}
	reusable := false
	if b.left == 0 {
		_, err := b.reader.replies.Discard(1)
		reusable = err == nil
	}
	if !reusable && b.reader != nil {
		b.reader.stop()
		b.reader = nil
	}
	b.pool <- b.reader
	b.pool = nil
	return nil
}
