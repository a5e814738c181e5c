package store

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/distribution/distribution/v3/registry/storage/driver"
	"github.com/distribution/distribution/v3/registry/storage/driver/factory"
	"github.com/distribution/distribution/v3/registry/storage/driver/filesystem"
	"golang.org/x/sys/windows"
)

// folderDriver names patientFolder, since distribution takes a driver only by name.
const folderDriver = "patient-filesystem"

func init() { factory.Register(folderDriver, patientFolder{}) }

// patientFolder is distribution's driver for a folder, made to wait for a file
// that is busy. Windows cannot replace or delete a file while it is being read,
// nor open one while it is being replaced, and concurrent pushes do both.
type patientFolder struct{ driver.StorageDriver }

// Create makes patientFolder its own factory.
func (patientFolder) Create(_ context.Context, parameters map[string]any) (driver.StorageDriver, error) {
	folder, err := filesystem.FromParameters(parameters)
	return patientFolder{folder}, err
}

func (p patientFolder) GetContent(ctx context.Context, path string) (content []byte, err error) {
	err = whileBusy(func() error {
		content, err = p.StorageDriver.GetContent(ctx, path)
		return err
	})
	return content, err
}

func (p patientFolder) Reader(ctx context.Context, path string, offset int64) (reader io.ReadCloser, err error) {
	err = whileBusy(func() error {
		reader, err = p.StorageDriver.Reader(ctx, path, offset)
		return err
	})
	return reader, err
}

func (p patientFolder) PutContent(ctx context.Context, path string, content []byte) error {
	return whileBusy(func() error { return p.StorageDriver.PutContent(ctx, path, content) })
}

func (p patientFolder) Move(ctx context.Context, from, to string) error {
	return whileBusy(func() error { return p.StorageDriver.Move(ctx, from, to) })
}

func (p patientFolder) Delete(ctx context.Context, path string) error {
	return whileBusy(func() error { return p.StorageDriver.Delete(ctx, path) })
}

// whileBusy repeats try for as long as its file is busy, up to about four seconds.
func whileBusy(try func() error) error {
	for pause := time.Millisecond; ; pause += pause / 4 {
		err := try()
		failure, _ := errors.AsType[driver.Error](err)
		busy := errors.Is(failure.Detail, windows.ERROR_SHARING_VIOLATION) || errors.Is(failure.Detail, windows.ERROR_ACCESS_DENIED)
		if !busy || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
