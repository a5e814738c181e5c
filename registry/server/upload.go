package server

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/dustin/go-humanize"

	"github.com/skillpm/skillpm/registry/server/internal/auditlog"
	"github.com/skillpm/skillpm/skill"
)

// maxBlobSize is the largest archive that a client would install.
const maxBlobSize = skill.MaxArchiveBytes

// upload passes one step of a blob's upload to distribution.
func (s *Server) upload(ctx context.Context, x *exchange, t target, entry *auditlog.Entry) (*answer, error) {
	query := x.r.URL.Query()
	if query.Has("digest") {
		if _, err := parseDigest(query.Get("digest")); err != nil {
			return nil, err
		}
	}
	// A mount is a read of another repository. The specification lets it become
	// an ordinary upload, which does not even tell whether the blob is there.
	if from := query.Get("from"); checkName(from) != nil || !x.grant.CanPull(from) {
		query.Del("from")
		query.Del("mount")
	}
	r := x.r.Clone(ctx)
	r.URL.RawQuery = query.Encode() // distribution must see just what was checked
	r.Header.Del("Content-Type")    // a blob has none, and distribution fails on any but its own

	var received int64
	if t.reference != "" {
		// Taking the count keeps a second request from adding to the same upload unseen.
		var open bool
		if received, open = s.limits.uploaded.Invalidate(r.URL.Path); !open {
			return nil, reject(http.StatusNotFound, codeUploadUnknown, "the upload is unknown, busy or too old; start it again")
		}
	}
	tooLarge := reject(http.StatusRequestEntityTooLarge, codeSizeInvalid, "a blob may be at most %s", humanize.IBytes(maxBlobSize))
	if r.ContentLength > maxBlobSize-received {
		return nil, tooLarge
	}
	body := &countingReader{ReadCloser: http.MaxBytesReader(nil, r.Body, maxBlobSize-received+1)}
	r.Body = body
	result, err := s.delegate(ctx, r)
	if received += body.count; received > maxBlobSize {
		return nil, tooLarge
	}
	if err != nil {
		return nil, err
	}

	switch {
	case result.status == http.StatusCreated:
		entry.Digest = result.header.Get("Docker-Content-Digest")
	case t.reference != "":
		s.limits.uploaded.Set(r.URL.Path, received)
	case result.succeeded():
		started, err := url.Parse(result.header.Get("Location"))
		if err != nil {
			return nil, err
		}
		s.limits.uploaded.Set(started.Path, 0)
	}
	return result, nil
}

type countingReader struct {
	io.ReadCloser
	count int64
}

func (c *countingReader) Read(buffer []byte) (int, error) {
	n, err := c.ReadCloser.Read(buffer)
	c.count += int64(n)
	return n, err
}
