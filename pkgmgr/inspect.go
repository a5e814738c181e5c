package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// InspectOptions are the choices of [Manager.Inspect].
type InspectOptions struct {
	// Selection must come to one skill.
	Selection Selection
	// Trusted are signers to trust beside the user's own.
	Trusted []policy.NamedSigner
	// Versions also lists a registry's other versions.
	Versions bool
}

// Inspection answers what an administrator asks before rolling a skill out.
// What it says of the skill is read from the files.
type Inspection struct {
	Name         string           `json:"name"`
	Version      string           `json:"version,omitempty"`
	Description  string           `json:"description"`
	Source       string           `json:"source"`
	Manifest     string           `json:"manifest,omitempty"`
	Commit       string           `json:"commit,omitempty"` // of a git source
	Content      string           `json:"content"`
	Files        []string         `json:"files"`
	Size         int64            `json:"size"`
	Capabilities []string         `json:"capabilities,omitempty"`
	Uses         []skill.Use      `json:"uses,omitempty"`
	Dependencies []vet.Dependency `json:"dependencies,omitempty"`
	Versions     []string         `json:"versions,omitempty"`
	// Brings are the releases that Dependencies resolve to, at any depth. They
	// are read only once the skill itself has passed.
	Brings []*Inspection `json:"brings,omitempty"`

	// Signer is nil if it is unsigned.
	Signer    *Party  `json:"signer,omitempty"`
	Cosigners []Party `json:"cosigners,omitempty"`
	Approvers []Party `json:"approvers,omitempty"`
	// Release is Signer's own account of it. A plain cosign signature has none.
	Release  *signing.Release `json:"release,omitempty"`
	Workflow signing.Workflow `json:"workflow,omitzero"`
	Yank     *Withdrawal      `json:"yank,omitempty"`

	Policies []string        `json:"policies,omitempty"`
	Refusal  *policy.Refusal `json:"refusal,omitempty"`
	// Verified says that a trusted signer signed it, that it is not yanked, and
	// that every policy allows it; and the same of all that it brings.
	Verified bool     `json:"verified"`
	Problems []string `json:"problems,omitempty"` // why not

	err error
}

// A Party is someone who signed.
type Party struct {
	signing.Signer
	// TrustedAs is the user's name for them, or "" if they are not trusted.
	TrustedAs string `json:"verified_as,omitempty"`
}

// Withdrawal is a yank that is in effect.
type Withdrawal struct {
	By     Party     `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Time   time.Time `json:"time"`
}

// Err returns nil if the skill is verified, and else its first problem.
func (i *Inspection) Err() error { return i.err }

// object records a reason, if there is one, not to call the skill verified.
func (i *Inspection) object(problem error) {
	if problem == nil {
		return
	}
	i.Verified, i.Problems = false, append(i.Problems, problem.Error())
	if i.err == nil {
		i.err = fmt.Errorf("%s: %w", strings.TrimSpace(i.Name+" "+i.Version), problem)
	}
}

// Inspect reads the skill at a source, and checks it as installing would. A
// skill that is not what its signature or config says is an error. One that is
// merely untrusted, yanked or against policy is described, and is not Verified.
func (m *Manager) Inspect(ctx context.Context, typed string, options InspectOptions) (*Inspection, error) {
	spec, project, err := m.parseOutsideScope(typed)
	if err != nil {
		return nil, err
	}
	s, err := m.openSources(project, options.Trusted...)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	vetted, fetched, err := s.fetchOne(ctx, spec, options.Selection)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	inspection, err := s.inspect(spec.Location, vetted, fetched)
	if err != nil {
		return nil, err
	}
	if inspection.Verified {
		inspection.object(s.inspectDependencies(ctx, inspection))
	}
	// A tag or a digest can be read where the list cannot, as offline.
	if options.Versions && spec.Kind == source.OCI && spec.Ref+spec.Digest == "" {
		versions, err := s.releases.Versions(ctx, spec.Location)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			inspection.Versions = append(inspection.Versions, version.String())
		}
	}
	return inspection, ctx.Err()
}

// inspect describes and judges one skill, apart from its dependencies.
func (s *sources) inspect(location string, vetted *release.Vetted, fetched *source.Fetched) (*Inspection, error) {
	files, err := skill.Inspect(fetched.Tree)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	if err := vetted.Agree(files); err != nil {
		return nil, err
	}
	inspection := &Inspection{
		Name: files.Name, Version: cmp.Or(fetched.Pin.Version, files.Version), Description: files.Description,
		Source: location, Manifest: vetted.Manifest, Commit: fetched.Pin.Commit, Content: files.Content,
		Files: slices.Sorted(maps.Keys(files.Sums)), Size: files.Size, Capabilities: skill.CapabilityNames(files.Capabilities), Uses: files.Uses,
		Dependencies: needsOf(fetched.Pin.OCI, files.Dependencies, vetted.Promoted()),
		Policies:     s.releases.Policy.Files(), Verified: true,
	}
	inspection.addSignatures(vetted, s.releases.Trust)
	refusal := s.releases.Policy.Check(vetted.Facts(files))
	inspection.Refusal, _ = errors.AsType[*policy.Refusal](refusal)
	inspection.object(refusal)
	inspection.object(vouchedFor(vetted))
	return inspection, nil
}

func (i *Inspection) addSignatures(vetted *release.Vetted, trust *policy.Trust) {
	party := func(signature vet.Signature) Party {
		name, _ := trust.Name(vetted.Repository, signature.Signer)
		return Party{signature.Signer, name}
	}
	parties := func(signatures []vet.Signature) (distinct []Party) {
		for _, signature := range signatures {
			if !slices.Contains(distinct, party(signature)) {
				distinct = append(distinct, party(signature))
			}
		}
		return distinct
	}
	if signature := vetted.Signature; signature != nil {
		i.Signer, i.Release, i.Workflow = new(party(*signature)), signature.Release, signature.Workflow
		i.Cosigners = slices.DeleteFunc(parties(vetted.Evidence.Signatures), func(other Party) bool { return other == *i.Signer })
	}
	i.Approvers = parties(vetted.Evidence.Approvals)
	if yank := vetted.Yank; yank != nil {
		i.Yank = &Withdrawal{By: party(*yank), Reason: yank.Yank.Reason, Time: yank.Yank.Time}
	}
}

// vouchedFor refuses a release unless someone whom the user trusts stands by it.
func vouchedFor(vetted *release.Vetted) error {
	switch {
	case vetted.Yank != nil:
		return fault.Refuse("it has been yanked%s", prefixed(": ", vetted.Yank.Yank.Reason)).Hint("choose another version")
	case vetted.Signature == nil && !vetted.Publisher().IsZero():
		return fault.Refuse("it was published with a signature, which is gone").Hint("a copy must include the referrers, as `skillpm promote` and `oras cp -r` do")
	case vetted.Signature == nil:
		return fault.Refuse("it is unsigned").Hint("see what it can do with `skillpm audit`")
	case vetted.TrustedAs == "":
		return fault.Refuse("its signer, %s, is not one whom you trust", vetted.Signer()).
			Hint("if that is its publisher, run `%s`", trustCommand(vetted))
	}
	return nil
}

// trustCommand is what trusts a release's signer for the namespace that it is
// in. An identity is the signer's own text, so it is not offered for pasting.
func trustCommand(vetted *release.Vetted) string {
	pattern, signer := vetted.Repository, "--key THEIRS.pub"
	if namespace, _ := registry.Split(pattern); namespace != "" {
		pattern = namespace + "/**"
	}
	if vetted.Signer().Key == "" {
		signer = "--identity NAME --issuer URL"
	}
	return fmt.Sprintf("skillpm trust add %q %s", pattern, signer)
}
