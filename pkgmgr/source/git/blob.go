package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/skill"
)

// Asking git for blobs one by one costs more than inflating them. So git writes
// all that are wanted end to end into one file, the spool, and they are read
// from there.
const spoolFile = "spool"

// A blob is a file's content that the repository has fetched.
type blob struct {
	size   int64
	offset int64 // in the spool, or 0 if it is not there yet
}

// get makes blobs ready to read, in at most one request.
func (r *Repository) get(ctx context.Context, ids ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A server is free to ignore a filter, so any blob may be here already.
	missing, err := r.measure(ctx, ids)
	if err == nil && len(missing) > 0 {
		if err = r.fetch(ctx, noBlobs, lines(missing), "--no-write-fetch-head", "--stdin", "origin"); err == nil {
			_, err = r.measure(ctx, missing)
		}
	}
	if err != nil {
		return err
	}
	return r.unpack(ctx, ids)
}

func lines(ids []string) io.Reader { return strings.NewReader(strings.Join(ids, "\n") + "\n") }

// catFile returns the arguments of a git that reads blobs. It is not told of the
// remote, or it would fetch each missing blob by itself. It streams a large one.
func catFile(mode string) []string {
	return []string{"-c", "protocol.allow=never", "-c", streamLargeFiles, "-c", "core.packedGitLimit=16m", "-c", "core.packedGitWindowSize=4m",
		"cat-file", "--buffer", mode}
}

// measure notes the size of each blob that has been fetched, and returns the others.
func (r *Repository) measure(ctx context.Context, ids []string) (missing []string, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return r.blobs[id] != nil })
	if len(ids) == 0 {
		return nil, nil
	}
	slices.Sort(ids)
	listing, err := run(ctx, r.dir, r.address, lines(slices.Compact(ids)), catFile("--batch-check=%(objectname) %(objectsize)")...)
	for line := range strings.Lines(listing) {
		id, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.ParseInt(answer, 10, 64); err == nil {
			r.blobs[id] = &blob{size: size}
		} else {
			missing = append(missing, id)
		}
	}
	return missing, err
}

// A share is the blobs that one git writes to the spool, from start to end.
type share struct {
	ids        []string
	start, end int64
}

// unpack adds blobs to the spool, a share for each core. It passes over those
// that would take it past what one skill may hold: they wait until they are
// opened, so a skill that is refused for its size is never inflated.
func (r *Repository) unpack(ctx context.Context, ids []string) error {
	var wanted []string
	var size int64
	offsets := map[string]int64{}
	for _, id := range ids {
		if _, repeated := offsets[id]; !repeated && r.blobs[id] != nil && r.blobs[id].offset == 0 && r.blobs[id].size <= skill.MaxBytes-size {
			wanted, size, offsets[id] = append(wanted, id), size+r.blobs[id].size, 0
		}
	}
	const worthAProcess = 100 // blobs
	var group errgroup.Group
	for ids := range slices.Chunk(wanted, max(len(wanted)/runtime.GOMAXPROCS(0)+1, worthAProcess)) {
		start := r.spooled
		for _, id := range ids { // git writes the ID, a newline, the content and a newline
			offsets[id] = r.spooled + int64(len(id)) + 1
			r.spooled = offsets[id] + r.blobs[id].size + 1
		}
		part := share{ids, start, r.spooled}
		group.Go(func() error { return r.write(ctx, part) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("%s: git cannot unpack its files: %w", r.address, err)
	}
	for id, offset := range offsets {
		r.blobs[id].offset = offset
	}
	return nil
}

func (r *Repository) write(ctx context.Context, part share) error {
	spool, err := os.OpenFile(filepath.Join(r.dir, spoolFile), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer spool.Close()
	if _, err := spool.Seek(part.start, io.SeekStart); err != nil {
		return err
	}
	var messages strings.Builder
	cmd := command(ctx, r.dir, catFile("--batch=%(objectname)")...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = lines(part.ids), spool, &messages
	if err := cmd.Run(); err != nil {
		return errors.Join(ctx.Err(), causeIn(messages.String(), err))
	}
	end, err := spool.Seek(0, io.SeekCurrent)
	if err == nil && end != part.end {
		return fmt.Errorf("it wrote %d bytes, not %d", end-part.start, part.end-part.start)
	}
	return err
}

// find returns what is known of a blob.
func (r *Repository) find(id string) (found blob, fetched bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.blobs[id] == nil {
		return blob{}, false
	}
	return *r.blobs[id], true
}

func (r *Repository) open(ctx context.Context, id string) (io.ReadCloser, error) {
	if found, _ := r.find(id); found.offset == 0 { // no batch foresaw it, as with the target of a link
		if err := r.get(ctx, id); err != nil {
			return nil, err
		}
	}
	switch found, fetched := r.find(id); {
	case !fetched:
		return nil, fmt.Errorf("%s did not send the blob %s", r.address, id)
	case found.offset == 0:
		return nil, fmt.Errorf("a file is larger than the limit of %d MiB", skill.MaxBytes>>20)
	default:
		return io.NopCloser(io.NewSectionReader(r.spool, found.offset, found.size)), nil
	}
}
