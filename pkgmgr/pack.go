package pkgmgr

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// PackOptions are the choices of [Manager.Pack].
type PackOptions struct {
	// Output is the file to write, or a folder for it. The default is
	// NAME-VERSION.skill in the working folder.
	Output string
	// Version wins over the skill's own.
	Version string
	// Credential, if set, signs the archive, and the bundle goes beside it.
	Credential signing.Credential
}

// Packed describes an archive that was written.
type Packed struct {
	skill.Summary
	File     string           `json:"file"`
	Bundle   string           `json:"bundle,omitempty"`
	Digest   string           `json:"digest"`
	Size     int64            `json:"size"`
	Files    []string         `json:"files"`
	LeftOut  []skill.Omission `json:"left_out,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
}

// Pack checks the skill in dir and writes its archive. The same files always
// give the same bytes.
func (m *Manager) Pack(ctx context.Context, dir string, options PackOptions) (*Packed, error) {
	only, err := m.findDraft(ctx, dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(m.absolute(options.Output))
	intoFolder := err == nil && info.IsDir() || strings.HasSuffix(filepath.ToSlash(options.Output), "/")
	if !intoFolder && !replaceable(m.absolute(options.Output)) {
		return nil, fault.Refuse("%s is in the way, and is not an archive", options.Output).Hint("choose another name with -o")
	}
	bench, err := m.openWorkbench()
	if err != nil {
		return nil, err
	}
	defer bench.close()
	packed, err := only.pack(ctx, bench, options.Version, m.absolute(options.Output))
	if err != nil {
		return nil, err
	}

	result := &Packed{
		Summary: packed.Summary, File: options.Output, Digest: packed.digest.String(), Size: packed.size,
		Files: packed.paths(), LeftOut: packed.leftOut, Warnings: packed.Warnings,
	}
	if intoFolder {
		result.File = filepath.Join(result.File, skill.ArchiveName(packed.Name, packed.Version))
	}
	return result, m.writePacked(ctx, packed, result, options.Credential)
}

// writePacked signs first, so that a failure to sign leaves nothing behind.
func (m *Manager) writePacked(ctx context.Context, packed *snapshot, result *Packed, credential signing.Credential) (err error) {
	file := m.absolute(result.File)
	var bundle []byte
	if credential != nil {
		packed.provenance = checkouts{}.provenance(ctx, packed.dir, packed.paths())
		if bundle, err = credential.Sign(ctx, signing.Subjects{Archive: result.Digest}, packed.statement(signing.Evals{})); err != nil {
			return fmt.Errorf("signing %s: %w", packed.Name, err)
		}
	}
	before, _ := cache.DigestFile(file) // There may be no such file.
	err = atomicfile.Stream(file, 0o644, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(packed.archive, 0, packed.size))
		return err
	})
	if err != nil {
		return err
	}
	if credential != nil {
		result.Bundle = release.BundlePath(result.File)
		return atomicfile.Write(release.BundlePath(file), bundle, 0o644)
	}
	if _, err := os.Stat(release.BundlePath(file)); err == nil && before != result.Digest {
		result.Warnings = append(result.Warnings, release.BundlePath(result.File)+" is an earlier archive's signature; delete it, or pack with --key")
	}
	return nil
}

// replaceable reports whether writing an archive at path loses nothing but an
// archive.
func replaceable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err != nil || info.Mode().IsRegular()
	}
	archive, err := skill.OpenArchive(path)
	return err == nil && archive.Close() == nil
}
