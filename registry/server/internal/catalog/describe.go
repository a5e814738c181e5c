package catalog

import (
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/registry/server/internal/gate"
	"github.com/skillpm/skillpm/registry/server/internal/markdown"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/audit"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// maxSearchedText is how much of a SKILL.md is searched.
const maxSearchedText = 64 << 10

// describe reads a release, fills in the rest of its version, and returns its detail.
func (c *Catalog) describe(ctx context.Context, repository string, version *Version) (*Detail, error) {
	manifest, err := c.store.Manifest(ctx, repository, version.Manifest)
	if err != nil {
		return nil, err
	}
	if version.Published, err = c.store.TaggedAt(ctx, repository, version.Number); err != nil {
		return nil, err
	}
	contents, err := c.gate.Open(ctx, repository, version.Number, manifest)
	if err != nil {
		return nil, err
	}
	defer contents.Close()

	detail := &Detail{Archive: contents.Release.Artifact.Layer}
	if err := describeFiles(contents.Package, version, detail); err != nil {
		return nil, err
	}
	vetted, err := c.gate.Vet(ctx, contents)
	if errors.As(err, new(*gate.Refusal)) {
		// It passed the gate, so the bad signature came later.
		version.Problem = err.Error()
		vetted = &vet.Vetted{Release: contents.Release, Evidence: &vet.Evidence{}}
	} else if err != nil {
		return nil, err
	}
	describeSignatures(vetted, contents.Package, version, detail)

	// A dependency in this registry is kept without the host, which may change.
	for _, dependency := range vetted.Dependencies() {
		if local, here := strings.CutPrefix(dependency.Repository, c.gate.Source("")); here {
			dependency.Repository = "/" + local
		}
		detail.Dependencies = append(detail.Dependencies, dependency)
	}
	if document := contents.Package.Document; document != nil {
		detail.License = document.Text("license")
		detail.Text = strings.ToValidUTF8(document.Body[:min(len(document.Body), maxSearchedText)], "")
		detail.HTML = markdown.Render(document.Body, func(path string) (string, bool) {
			return FileURL(repository, version.Number, path), contents.Tree.Has(path)
		})
	}
	return detail, nil
}

// FileURL returns the address of a file's page, to which a rendered SKILL.md links.
func FileURL(repository, version, path string) string {
	return "/skills/" + repository + "/-/file?" + url.Values{"version": {version}, "path": {path}}.Encode()
}

func describeFiles(files *skill.Package, version *Version, detail *Detail) error {
	version.Capabilities = files.Capabilities
	detail.Summary = files.Summary
	for _, file := range files.Tree.Files {
		size, err := sizeOf(file)
		if err != nil {
			return err
		}
		detail.Files = append(detail.Files, File{
			Path: file.Path, Size: size, Sum: files.Sums[file.Path], Executable: slices.Contains(files.Executables, file.Path),
		})
	}
	var err error
	if detail.Audit, err = audit.Run(files); err != nil {
		return err
	}
	if detail.Upload, err = claudeai.Convert(files, files.Name); err != nil {
		detail.Upload, detail.NoUpload = nil, err.Error()
	}
	if files.Document == nil {
		return nil
	}
	flat := digest.Canonical.Digester()
	err = skill.WriteFlatArchive(flat.Hash(), files.Tree)
	version.FlatDigest = flat.Digest()
	return err
}

func sizeOf(file skill.File) (int64, error) {
	content, err := file.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(io.Discard, content)
}

func describeSignatures(vetted *vet.Vetted, files *skill.Package, version *Version, detail *Detail) {
	version.Signer = vetted.Signer()
	if vetted.Yank != nil {
		version.Yank = vetted.Yank.Yank
	}
	for _, approver := range vetted.Facts(files).Approvers {
		if !slices.Contains(detail.Approvers, approver) {
			detail.Approvers = append(detail.Approvers, approver)
		}
	}
	if vetted.Signature == nil {
		return
	}
	detail.Statement = vetted.Signature.Statement
	if claim := detail.Statement.Release; claim != nil && len(claim.Evals.Cases) > 0 {
		version.Evals, version.EvalsPassed = claim.Evals.String(), vet.PassesEvals(claim.Evals, files)
	}
}
