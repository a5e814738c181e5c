package skill

import (
	"fmt"
	"io"
	"sync"
)

const chunkSize = 128 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// eachChunk passes the bytes of r to use, in full chunks but for the last. It
// calls use at least once, so an empty file is one empty chunk.
func eachChunk(r io.Reader, use func(chunk []byte) error) error {
	buffer, _ := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)
	for {
		// io.ReadFull would make a cut-off download look like a short file.
		var n int
		var err error
		for n < chunkSize && err == nil {
			var read int
			read, err = r.Read(buffer[n:])
			n += read
		}
		if err != nil && err != io.EOF { // a wrapped EOF is a failure
			return err
		}
		if useErr := use(buffer[:n]); useErr != nil || err != nil {
			return useErr
		}
	}
}

// readAll returns the bytes of a file that must be at most limit long.
func readAll(name string, open func() (io.ReadCloser, error), limit int64) ([]byte, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := []byte{}
	err = eachChunk(io.LimitReader(r, limit+1), func(chunk []byte) error {
		data = append(data, chunk...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", name, limit)
	}
	return data, nil
}
