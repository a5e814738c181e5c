package gate

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/skill"
)

// Contents is a release whose archive is open, is valid, and agrees with its
// name, version and config.
type Contents struct {
	Release *vet.Release
	Package *skill.Package

	repository string
	*Files
}

// Open reads and checks a release. The caller must Close the result.
func (g *Gate) Open(ctx context.Context, repository, version string, manifest *store.Manifest) (*Contents, error) {
	artifact, err := artifactOf(manifest)
	if err != nil {
		return nil, err
	}
	config, err := g.readBlob(ctx, repository, artifact.Config, registry.MaxConfigSize)
	if err != nil {
		return nil, err
	}
	release, err := vet.NewRelease(g.Source(repository), version, artifact, config)
	if err != nil {
		return nil, &Refusal{err}
	}
	files, err := g.OpenFiles(ctx, repository, artifact.Layer)
	if err != nil {
		return nil, err
	}
	inspected, err := skill.Inspect(files.Tree)
	if err == nil {
		err = release.Summary.CheckPackage(inspected)
	}
	if err != nil {
		files.Close()
		return nil, &Refusal{err}
	}
	return &Contents{Release: release, Package: inspected, repository: repository, Files: files}, nil
}

// Files is an open archive.
type Files struct {
	Tree    *skill.Tree
	cleanUp []func() error
}

// Close releases the archive. Nothing was written that could be lost.
func (f *Files) Close() {
	for _, step := range slices.Backward(f.cleanUp) {
		_ = step()
	}
}

// OpenFiles opens an archive without reading the files in it. The caller must
// Close the result.
func (g *Gate) OpenFiles(ctx context.Context, repository string, layer ocispec.Descriptor) (_ *Files, err error) {
	blob, err := g.openBlob(ctx, repository, layer, skill.MaxArchiveBytes)
	if err != nil {
		return nil, err
	}
	files := &Files{cleanUp: []func() error{blob.Close}}
	defer func() {
		if err != nil {
			files.Close()
		}
	}()
	seekable, inMemory := blob.(io.ReaderAt)
	if !inMemory {
		if seekable, err = spool(blob, layer, files); err != nil {
			return nil, err
		}
	}
	archive, err := skill.ReadArchive(seekable, layer.Size)
	if err == nil {
		files.cleanUp = append(files.cleanUp, archive.Close)
		files.Tree, err = archive.Tree()
	}
	if err != nil {
		return nil, refuse("its archive is not valid: %w", err)
	}
	return files, nil
}

// spool copies a large archive to a temporary file. A zip is read by seeking,
// and on S3 every seek would be a request.
func spool(blob io.Reader, layer ocispec.Descriptor, files *Files) (*os.File, error) {
	file, err := os.CreateTemp("", "skillpm-registry-*.skill")
	if err != nil {
		return nil, err
	}
	// Unix lets the name go at once, so that not even a crash leaves the file.
	if remove := func() error { return os.Remove(file.Name()) }; remove() != nil {
		files.cleanUp = append(files.cleanUp, remove)
	}
	files.cleanUp = append(files.cleanUp, file.Close)
	verified := content.NewVerifyReader(blob, layer)
	if _, err := io.Copy(file, verified); err != nil {
		return nil, err
	}
	return file, verified.Verify()
}

// openBlob opens a blob of the repository, if it is as its descriptor says.
func (g *Gate) openBlob(ctx context.Context, repository string, blob ocispec.Descriptor, limit int64) (io.ReadCloser, error) {
	if blob.Size > limit {
		return nil, refuse("its %s is larger than the limit of %s", blob.MediaType, humanize.IBytes(uint64(limit)))
	}
	opened, size, err := g.store.Blob(ctx, repository, blob.Digest)
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse("the blob %s has not been pushed", blob.Digest)
	}
	if err != nil {
		return nil, err
	}
	// Other tools use the copy embedded in the descriptor, and trust the size.
	if _, agrees := registry.Inline(blob); size != blob.Size || len(blob.Data) > 0 && !agrees {
		opened.Close()
		return nil, refuse("the blob %s is not what its manifest says", blob.Digest)
	}
	return opened, nil
}

func (g *Gate) readBlob(ctx context.Context, repository string, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	opened, err := g.openBlob(ctx, repository, blob, limit)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return content.ReadAll(opened, blob)
}
