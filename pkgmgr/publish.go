package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// An EvalGate decides whether a skill triggers well enough to be published, and
// returns the results to sign. It is given the packed snapshot, and the folder
// that it was packed from, where the cases are.
type EvalGate func(ctx context.Context, dir string, packed *skill.Package) (signing.Evals, error)

// SkipEvals returns a gate that runs nothing, and has the reason signed instead.
func SkipEvals(reason string) EvalGate {
	return func(context.Context, string, *skill.Package) (signing.Evals, error) {
		return signing.Evals{Skipped: reason}, nil
	}
}

// PublishOptions are the choices of [Manager.Publish].
type PublishOptions struct {
	To         string // HOST/NAMESPACE
	Version    string // wins over each skill's own
	Gate       EvalGate
	Credential signing.Credential // not needed for a dry run
	// DryRun does everything short of signing and pushing.
	DryRun bool
}

// Publication is the result of publishing.
type Publication struct {
	Applied bool         `json:"applied"` // false for a dry run
	Skills  []*Published `json:"skills"`  // dependencies first
}

// Published says what became of one skill.
type Published struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"source"`
	Content    string `json:"content"`
	// Unchanged says that the registry had this content under this version.
	Unchanged  bool           `json:"unchanged"`
	Manifest   string         `json:"manifest,omitempty"`
	Signer     signing.Signer `json:"signer,omitzero"`
	Provenance Provenance     `json:"provenance,omitzero"`
	Evals      *signing.Evals `json:"evals,omitempty"`
	Warnings   []string       `json:"warnings,omitempty"`

	packed *snapshot
	parcel *parcel
}

// Publish checks, packs, evaluates, signs and pushes the skills in dirs. Each
// step is done for all of them before the next begins, so one skill's failure
// stops the publish before anything is pushed.
func (m *Manager) Publish(ctx context.Context, dirs []string, options PublishOptions) (*Publication, error) {
	namespace, err := parseNamespace(options.To)
	if err != nil {
		return nil, err
	}
	if options.Gate == nil {
		return nil, fault.Usage("publishing needs evals, or a reason for skipping them").Hint("pass --skip-evals REASON")
	}
	if options.Credential == nil && !options.DryRun {
		return nil, signing.ErrNoKey
	}
	reader, err := m.publishingReader()
	if err != nil {
		return nil, err
	}
	bench, err := m.openWorkbench()
	if err != nil {
		return nil, err
	}
	defer bench.close()

	all, err := m.packAll(ctx, bench, dirs, namespace, options.Version)
	if err != nil {
		return nil, err
	}
	// Those who know docker tend to type the name as well.
	if parent, last := registry.Split(namespace); len(all) == 1 && all[0].Name == last && parent != "" {
		all[0].Warnings = append(all[0].Warnings, fmt.Sprintf("--to takes a namespace, so its repository is %s; for %s, pass --to %s", all[0].Repository, namespace, parent))
	}
	err = each(ctx, m, "Comparing", networkWorkers, all, func(ctx context.Context, p *Published) error {
		if !options.DryRun {
			ctx = registry.ForPush(ctx, p.Repository)
		}
		existing, err := publishedAlready(ctx, reader, p.Repository, p.packed)
		if existing != nil {
			p.Unchanged, p.Manifest = true, existing.Manifest
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	fresh := slices.DeleteFunc(slices.Clone(all), func(p *Published) bool { return p.Unchanged })
	if err := m.checkDependencies(ctx, reader, fresh); err != nil {
		return nil, err
	}

	// Git is asked before the evals, which are slow, while the files are as packed.
	known := checkouts{}
	for _, p := range fresh {
		p.packed.provenance = known.provenance(ctx, p.packed.dir, p.packed.paths())
		p.Provenance = p.packed.provenance
	}
	for _, p := range fresh {
		evals, err := options.Gate(ctx, p.packed.dir, p.packed.Package)
		if err != nil {
			return nil, about(p.Name, err)
		}
		p.Evals = &evals
	}
	if !options.DryRun {
		if err := m.signAndShip(ctx, reader, options.Credential, fresh); err != nil {
			return nil, err
		}
	}
	return &Publication{Applied: !options.DryRun, Skills: all}, nil
}

// packAll returns a snapshot of each skill in dirs, dependencies first.
func (m *Manager) packAll(ctx context.Context, bench *workbench, dirs []string, namespace, version string) ([]*Published, error) {
	type job struct {
		draft
		packed *snapshot
		err    error
	}
	var jobs []*job
	for _, dir := range dirs {
		drafts, err := m.findDrafts(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, found := range drafts {
			jobs = append(jobs, &job{draft: found})
		}
	}
	// Each failure is kept, so that the one reported is the same on every run.
	err := each(ctx, m, "Packing", runtime.GOMAXPROCS(0), jobs, func(ctx context.Context, j *job) error {
		j.packed, j.err = j.pack(ctx, bench, version, "")
		return nil
	})
	if err != nil {
		return nil, err
	}

	var all []*Published
	byName := map[string]*job{}
	for _, j := range jobs {
		if j.err != nil {
			return nil, j.err
		}
		packed := j.packed
		if twin := byName[packed.Name]; twin == nil {
			byName[packed.Name] = j
			all = append(all, &Published{
				Name: packed.Name, Version: packed.Version, Repository: namespace + "/" + packed.Name,
				Content: packed.Content, Warnings: packed.Warnings, packed: packed,
			})
		} else if twin.packed.Content != packed.Content {
			return nil, fault.New("%s and %s are different skills with the one name %s", twin.shown, j.shown, packed.Name).
				Hint("rename one, or name the folder to publish")
		}
	}
	return slices.Concat(dependenciesFirst(all, func(p *Published) skill.Summary { return p.packed.Summary })...), nil
}

// publishedAlready returns the release if the repository has the snapshot's
// content under its version, and nil if that version is free.
func publishedAlready(ctx context.Context, reader *release.Reader, repository string, packed *snapshot) (*release.Release, error) {
	existing, err := reader.Describe(ctx, repository, packed.Version)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case existing.Summary == nil || existing.Summary.Content != packed.Content:
		return nil, fault.Refuse("%s is already published, with other content", existing).
			Hint("a version never changes; raise it in %s, or pass --version", skill.ManifestFile)
	case existing.Archive == packed.digest.String():
		return existing, nil
	}
	// File modes change an archive and not its content hash, as between Windows
	// and Linux. But the config is only a claim, so look inside.
	files, err := readRelease(ctx, reader, existing)
	if err == nil {
		err = existing.Summary.CheckPackage(files)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", existing, err)
	}
	return existing, nil
}

// readRelease fetches a release's archive and reads its files. They cannot be
// opened again through the result.
func readRelease(ctx context.Context, reader *release.Reader, described *release.Release) (*skill.Package, error) {
	path, err := reader.Archive(ctx, described)
	if err != nil {
		return nil, err
	}
	fetched, err := source.FromArchive(path)
	if err != nil {
		return nil, err
	}
	defer fetched.Close()
	return skill.Inspect(fetched.Tree)
}

func (m *Manager) signAndShip(ctx context.Context, reader *release.Reader, credential signing.Credential, fresh []*Published) error {
	err := each(ctx, m, "Signing", pushWorkers, fresh, func(ctx context.Context, p *Published) (err error) {
		if p.parcel, err = p.packed.parcel(ctx, p.Repository, credential); err != nil {
			return err
		}
		signature, err := p.parcel.sign(ctx, reader, credential, p.packed.statement(*p.Evals))
		if err == nil {
			p.Manifest, p.Signer, p.Evals = signature.Digest, signature.Signer, &signature.Release.Evals
		}
		return err
	})
	if err != nil {
		return err
	}
	parcels := make([]*parcel, len(fresh))
	for i, p := range fresh {
		parcels[i] = p.parcel
	}
	return m.ship(ctx, reader.Registry, parcels)
}
