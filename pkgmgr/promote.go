package pkgmgr

import (
	"context"
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// PromoteOptions are the choices of [Manager.Promote].
type PromoteOptions struct {
	To         string             // HOST/NAMESPACE
	Credential signing.Credential // the approver's; required

	// These are for a source that is not a registry.
	Version   string
	Selection Selection
}

// Promotion is the result of promoting.
type Promotion struct {
	Skills  []*Promoted `json:"skills"` // dependencies first
	Skipped []Skipped   `json:"skipped,omitempty"`
}

// Promoted says what became of one skill.
type Promoted struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	From       string `json:"from"`
	Repository string `json:"source"`
	Manifest   string `json:"manifest"`
	Content    string `json:"content"`
	// VerifiedAs names the trusted signer, for a release from a registry.
	VerifiedAs   string         `json:"verified_as,omitempty"`
	Commit       string         `json:"commit,omitempty"` // for a skill from git
	Capabilities []string       `json:"capabilities,omitempty"`
	Approver     signing.Signer `json:"approver"`
	// Unchanged says that the copy was there, with this approver's approval.
	Unchanged bool `json:"unchanged"`

	files  *skill.Package
	packed *snapshot // if it does not come from a registry
	parcel *parcel
}

// A promoter is one run of Promote.
type promoter struct {
	*sources
	PromoteOptions
	bench     *workbench
	namespace string
	policy    *policy.Policy  // the whole of it; sources are read under a part
	target    *release.Reader // reads the registry promoted to
}

// Promote copies a skill and its dependencies to another registry, and attaches
// an approval to each. A release must have a trusted signer, and keeps its
// digest and its signatures. A skill from git has none, so the approver packs
// and signs it, with its commit as provenance.
func (m *Manager) Promote(ctx context.Context, typed string, options PromoteOptions) (*Promotion, error) {
	spec, project, err := m.parseOutsideScope(typed)
	switch {
	case err != nil:
		return nil, err
	case spec.IsLocal():
		return nil, fault.Usage("%s is on this machine, so there is nobody's release to approve", typed).Hint("use `skillpm publish`")
	case spec.Kind == source.OCI && options.Version != "":
		return nil, fault.Usage("a release keeps its version, so --version is only for git").Hint("choose one with %s@%s", spec.Location, options.Version)
	}
	p := &promoter{PromoteOptions: options}
	if p.namespace, err = parseNamespace(options.To); err != nil {
		return nil, err
	}
	if p.target, err = m.publishingReader(); err != nil {
		return nil, err
	}
	if p.sources, err = m.openSources(project); err != nil {
		return nil, err
	}
	defer p.Close()
	if p.bench, err = m.openWorkbench(); err != nil {
		return nil, err
	}
	defer p.bench.close()
	p.policy = p.releases.Policy
	p.releases.Policy = p.policy.ForCopyingTo(p.namespace)

	promotion := &Promotion{}
	if spec.Kind == source.OCI {
		promotion.Skills, err = p.gatherRelease(ctx, spec)
	} else {
		promotion.Skills, promotion.Skipped, err = p.gatherPacked(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	promotion.Skills = slices.Concat(dependenciesFirst(promotion.Skills, func(one *Promoted) skill.Summary { return one.files.Summary })...)
	err = each(ctx, m, "Approving", pushWorkers, promotion.Skills, func(ctx context.Context, one *Promoted) error {
		return about(one.Name, p.approve(ctx, one))
	})
	if err != nil {
		return nil, err
	}
	var parcels []*parcel
	for _, one := range promotion.Skills {
		if !one.Unchanged {
			parcels = append(parcels, one.parcel)
		}
	}
	return promotion, m.ship(ctx, p.target.Registry, parcels)
}

// approve signs for one skill, and works out what the registry lacks of it.
func (p *promoter) approve(ctx context.Context, one *Promoted) error {
	existing, err := p.existingCopy(ctx, one)
	if err != nil {
		return err
	}
	if one.packed != nil {
		if one.parcel, err = one.packed.parcel(ctx, one.Repository, p.Credential); err != nil {
			return err
		}
		if existing != nil {
			one.parcel.artifact = existing.Artifact // The same files, from an earlier commit.
		}
		if _, err := one.parcel.sign(ctx, p.target, p.Credential, one.packed.statement(signing.Evals{Skipped: "promoted from " + one.From})); err != nil {
			return err
		}
	}
	approval, err := one.parcel.sign(ctx, p.target, p.Credential, signing.Approval{Name: one.Name, Version: one.Version, ContentHash: one.Content, Source: one.From})
	if err != nil {
		return err
	}
	one.Manifest, one.Approver = approval.Digest, approval.Signer
	var attached []vet.Signature
	if existing != nil {
		evidence, err := p.target.Evidence(ctx, existing)
		if err != nil {
			return err
		}
		attached = slices.Concat(evidence.Signatures, evidence.Approvals)
	}
	// It is judged with the signatures that its copy will have.
	facts := vet.FactsOf(one.From, one.files, slices.Concat(one.parcel.signatures, attached))
	if err := p.policy.CheckCopy(facts, one.Repository); err != nil || existing == nil {
		return err
	}

	one.parcel.uploaded = true
	one.parcel.signatures = slices.DeleteFunc(one.parcel.signatures, func(next vet.Signature) bool {
		return slices.ContainsFunc(attached, func(old vet.Signature) bool {
			return old.Kind == next.Kind && old.Signer.Same(next.Signer)
		})
	})
	one.Unchanged = len(one.parcel.signatures) == 0
	return nil
}

// existingCopy returns the copy if the registry has it already, and refuses if
// something else has its version.
func (p *promoter) existingCopy(ctx context.Context, one *Promoted) (*release.Release, error) {
	ctx = registry.ForPush(ctx, one.Repository)
	if one.packed != nil {
		return publishedAlready(ctx, p.target, one.Repository, one.packed)
	}
	switch existing, err := p.target.Describe(ctx, one.Repository, one.Version); {
	case errors.Is(err, registry.ErrNotFound):
		return nil, nil
	case err == nil && existing.Artifact.Digest != one.parcel.artifact.Digest:
		return nil, fault.Refuse("%s already exists, and is another release", existing).Hint("promote to a namespace of this vendor's own")
	default:
		return existing, err
	}
}
