package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

// BundlePath returns where the signature of an archive on disk is kept.
func BundlePath(archive string) string { return archive + ".sigstore.json" }

// VetFile vets an archive on disk by the bundle beside it. With no bundle there
// it is unsigned. The result has no manifest, and only its Archive digest is set.
func (r *Reader) VetFile(ctx context.Context, archive string) (*Vetted, error) {
	bundle, err := yamlfile.Read(BundlePath(archive))
	if errors.Is(err, fs.ErrNotExist) {
		return Unsigned(policy.Local), nil
	}
	if err == nil {
		bundle, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), bundle)
	}
	if err != nil {
		return nil, fault.Refuse("%w", err)
	}
	sum, err := cache.DigestFile(archive)
	if err != nil {
		return nil, err
	}
	// An empty file is a bad signature, where nil would be none.
	vetted, err := r.VetBundle(ctx, &Release{Repository: policy.Local, Subjects: signing.Subjects{Archive: sum}}, append([]byte{}, bundle...))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", BundlePath(archive), err)
	}
	return vetted, nil
}

// Unsigned stands for a skill from a source that carries no signatures, such as
// git, so that [Reader.Admit] can judge it like any other. The source is
// spelled as for a policy.
func Unsigned(source string) *Vetted {
	return &Vetted{Release: &Release{Repository: source}, Evidence: &vet.Evidence{}}
}
