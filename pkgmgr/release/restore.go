package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/registry"
)

// Restore returns the release that a lock pins. The lock came with a clone, so
// its signer is believed only once the pinned bundle bears it out.
//
// It asks for the manifest and the bundle, at once, or for nothing if they are
// cached. So it does not learn of yanks or approvals; [Reader.Vet] does.
func (r *Reader) Restore(ctx context.Context, pin Pin) (*Vetted, error) {
	var (
		bundle    []byte
		bundleErr error
		group     sync.WaitGroup
	)
	if pin.Bundle != "" {
		group.Go(func() {
			bundle, bundleErr = r.blob(ctx, "the signature", pin.Repository, pin.Bundle, registry.MaxBundleSize)
		})
	}
	described, err := r.Describe(ctx, pin.Repository, pin.Manifest)
	group.Wait()
	switch {
	case err != nil:
		return nil, explainMissing(pin, err)
	case errors.Is(bundleErr, registry.ErrNotFound):
		return nil, fault.Refuse("%s: the registry does not have the signature that the lock pins", described).Hint("tell its publisher")
	case bundleErr != nil:
		return nil, bundleErr
	}

	release := *described
	if release.Summary == nil {
		release.Version = pin.Version
	}
	vetted, err := r.VetBundle(ctx, &release, bundle)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", &release, err)
	}
	const hint = "find out who changed skills.lock; `git log -p skills.lock` shows it"
	if pin.Version != release.Version {
		return nil, fault.Refuse("the lock says version %s, but pins %s", cmp.Or(pin.Version, "none"), &release).Hint(hint)
	}
	if !vetted.Signer().Same(pin.Signer) {
		return nil, fault.Refuse("the lock says that %s signed %s, but pins a signature by %s", pin.Signer, &release, vetted.Signer()).Hint(hint)
	}
	r.restored.Store(evidenceKey(&release), vetted.Evidence.Signatures)
	vetted.Partial = true
	return vetted, nil
}

// Confirm asks the registry whether it still has a pinned release, which the
// cache would outlive. If not, the error wraps [registry.ErrNotFound]. Offline
// it asks nothing.
func (r *Reader) Confirm(ctx context.Context, pin Pin) error {
	remote, err := r.open(pin.Repository)
	if err != nil || r.Offline {
		return err
	}
	_, err = remote.Manifest(ctx, pin.Manifest)
	return explainMissing(pin, err)
}

func explainMissing(pin Pin, err error) error {
	if !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	// Some registries answer a stranger as they would for what does not exist.
	return fault.Refuse("%s@%s is locked, and was %w in its registry", pin.Repository, cmp.Or(pin.Version, pin.Manifest), registry.ErrNotFound).
		Hint("if it is private, run `skillpm login`; if it was deleted, remove it, or take another version with `skillpm install %s@VERSION`", pin.Repository)
}
