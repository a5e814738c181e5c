//go:build unix

package skill

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// A descriptor is an open regular file. An os.File would also offer itself to
// the poller and set a finalizer, which for thousands of small files costs a
// twentieth of an install.
type descriptor struct {
	fd   int
	path string
}

// openFile follows no link, and does not hang on a file that has become a pipe.
func openFile(path string) (io.ReadCloser, error) {
	return open(path, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

func createFile(path string, perm fs.FileMode) (io.WriteCloser, error) {
	return open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL, perm)
}

func open(path string, flags int, perm fs.FileMode) (_ io.ReadWriteCloser, err error) {
	d := &descriptor{path: path}
	if d.fd, err = d.call("open", func() (int, error) { return syscall.Open(path, flags|syscall.O_CLOEXEC, uint32(perm)) }); err != nil {
		return nil, err
	}
	return d, nil
}

// call repeats a system call that a signal interrupts.
func (d *descriptor) call(operation string, try func() (int, error)) (int, error) {
	for {
		n, err := try()
		if err == nil {
			return n, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return 0, &fs.PathError{Op: operation, Path: d.path, Err: err}
		}
	}
}

func (d *descriptor) Read(p []byte) (int, error) {
	n, err := d.call("read", func() (int, error) { return syscall.Read(d.fd, p) })
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (d *descriptor) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = d.call("write", func() (int, error) { return syscall.Write(d.fd, p[written:]) })
		written += n
	}
	return written, err
}

// Close is safe to call twice, though by then the number may be another file's.
func (d *descriptor) Close() error {
	fd := d.fd
	d.fd = -1
	if err := syscall.Close(fd); err != nil {
		return &fs.PathError{Op: "close", Path: d.path, Err: err}
	}
	return nil
}
