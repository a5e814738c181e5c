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
	"github.com/skillpm/skillpm/pkgmgr/scope"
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
	// Verified says that a trusted signer signed it, that it is not yanked,
	// and that every policy allows it. If not, Problem says why.
	Verified bool   `json:"verified"`
	Problem  string `json:"problem,omitempty"`

	err error
}

// A Party is someone who signed.
type Party struct {
	signing.Signer
	// TrustedAs is the user's name for them, or "" if they are not trusted.
	TrustedAs string `json:"trusted_as,omitempty"`
}

// Withdrawal is a yank that is in effect.
type Withdrawal struct {
	By     Party     `json:"by"`
	Reason string    `json:"reason,omitempty"`
	Time   time.Time `json:"time"`
}

// Err returns nil if the skill is verified, and else the refusal.
func (i *Inspection) Err() error { return i.err }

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
	files, err := skill.Inspect(fetched.Tree)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", typed, err)
	}
	if err := vetted.Agree(files); err != nil {
		return nil, err
	}

	inspection := &Inspection{
		Name: files.Name, Version: cmp.Or(fetched.Pin.Version, files.Version), Description: files.Description,
		Source: spec.Location, Manifest: vetted.Manifest, Commit: fetched.Pin.Commit, Content: files.Content,
		Files: slices.Sorted(maps.Keys(files.Sums)), Size: files.Size, Capabilities: skill.CapabilityNames(files.Capabilities), Uses: files.Uses,
		Dependencies: needsOf(fetched.Pin.OCI, files.Dependencies, vetted.Promoted()),
	}
	inspection.addSignatures(vetted, s.releases.Trust)
	inspection.judge(vetted, files, s.releases.Policy)
	// A tag or a digest can be read where the list cannot, as offline.
	if options.Versions && spec.Kind == source.OCI && spec.Ref+spec.Digest == "" {
		versions, err := s.releases.Versions(ctx, spec.Location)
		for _, version := range versions {
			inspection.Versions = append(inspection.Versions, version.String())
		}
		return inspection, err
	}
	return inspection, nil
}

// parseOutsideScope reads a source for a command that changes no scope. It also
// returns the project whose policy applies, if the user is in one.
func (m *Manager) parseOutsideScope(typed string) (spec source.Spec, project string, err error) {
	in := source.Context{Dir: m.Dir, Registry: m.Config.Registry, Typed: true}
	if place, err := scope.Locate(scope.Choice{}, m.Dir, m.Config.Dir); err == nil {
		own, err := registryOf(place)
		if err != nil {
			return spec, "", err
		}
		in.Registry, project = cmp.Or(own, in.Registry), place.Project
	}
	if spec, err = source.Parse(typed, in); err != nil {
		if installed, _ := m.LockedNames(scope.Choice{}); slices.Contains(installed, typed) {
			err = fault.New("%s is the name of an installed skill, not a source", typed).Hint("give its folder, or the source that `skillpm list` shows")
		}
	}
	return spec, project, err
}

// fetchOne returns the files of the one skill that spec means, with whatever
// signatures it has.
func (s *sources) fetchOne(ctx context.Context, spec source.Spec, selection Selection) (*release.Vetted, *source.Fetched, error) {
	if spec.Kind == source.OCI {
		vetted, err := s.vetTyped(ctx, spec)
		if err != nil {
			return nil, nil, err
		}
		fetched, err := s.fetchRelease(ctx, vetted)
		return vetted, fetched, err
	}
	var signed *release.Vetted
	if spec.Kind == source.Archive { // A damaged archive is better told by its signature.
		var err error
		if signed, err = s.releases.VetFile(ctx, spec.Location); err != nil {
			return nil, nil, err
		}
	}
	chosen, _, err := s.choose(ctx, spec, selection)
	if err != nil {
		return nil, nil, err
	}
	if len(chosen) != 1 {
		return nil, nil, fault.Usage("%d skills were chosen, and this is about one", len(chosen)).Hint("name it with --skill NAME")
	}
	fetched, err := chosen[0].from.Fetch(ctx, chosen[0].Path)
	return cmp.Or(signed, release.Unsigned(chosen[0].spec.Subject())), fetched, err
}

// vetTyped returns the release that a user means by spec: the newest in its
// range that is not yanked or, if all are, the newest.
func (s *sources) vetTyped(ctx context.Context, spec source.Spec) (*release.Vetted, error) {
	if reference := cmp.Or(spec.Digest, spec.Ref); reference != "" {
		return s.vetRelease(ctx, spec.Location, reference, nil)
	}
	versions, err := s.releases.Versions(ctx, spec.Location)
	if err != nil {
		return nil, err
	}
	var newest *release.Vetted
	var all []string
	for _, version := range versions {
		if all = append(all, version.String()); !inRange(spec.Range, version.String()) {
			continue
		}
		vetted, err := s.vetRelease(ctx, spec.Location, version.String(), nil)
		if err != nil || vetted.Yank == nil {
			return vetted, err
		}
		newest = cmp.Or(newest, vetted)
	}
	switch {
	case newest != nil:
		return newest, nil
	case len(all) == 0:
		return nil, fault.New("%s has no versions", spec.Location).Hint("if it has another tag, name it, as in %s:latest", spec.Location)
	}
	return nil, fault.New("%s has no version that matches %s", spec.Location, cmp.Or(spec.Range, "*")).Hint("there are: %s", someOf(all))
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

func (i *Inspection) judge(vetted *release.Vetted, files *skill.Package, rules *policy.Policy) {
	refusal := rules.Check(vetted.Facts(files))
	i.Policies = rules.Files()
	i.Refusal, _ = errors.AsType[*policy.Refusal](refusal)
	if problem := cmp.Or(refusal, vouchedFor(vetted)); problem != nil {
		i.Problem, i.err = problem.Error(), fmt.Errorf("%s: %w", strings.TrimSpace(i.Name+" "+i.Version), problem)
	}
	i.Verified = i.err == nil
}

// vouchedFor refuses a release unless someone whom the user trusts stands by it.
func vouchedFor(vetted *release.Vetted) error {
	switch {
	case vetted.Yank != nil:
		return fault.Refuse("it has been yanked%s", prefixed(": ", vetted.Yank.Yank.Reason)).Hint("choose another version")
	case vetted.Signature == nil && vetted.Artifact != nil && vetted.Artifact.Annotations[registry.AnnotationSigner] != "":
		return fault.Refuse("it was published with a signature, which is gone").Hint("a copy must include the referrers, as `skillpm promote` and `oras cp -r` do")
	case vetted.Signature == nil:
		return fault.Refuse("it is unsigned").Hint("see what it can do with `skillpm audit`")
	case vetted.TrustedAs == "":
		return fault.Refuse("its signer, %s, is not one whom you trust", vetted.Signer()).
			Hint("if that is its publisher, say so with `skillpm trust add PATTERN` and their --key, or --identity and --issuer")
	}
	return nil
}
