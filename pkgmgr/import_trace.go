package pkgmgr

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
	"github.com/skillpm/skillpm/skill"
)

// The other tools do not note which commit they installed. This file finds it,
// by comparing what is on disk with each state of the source.

// historyLimit is how many of a skill's changes are searched.
const historyLimit = 100

const evalsFolder = "evals"

// trace gives each skill its best likeness, or an error.
func (i *importer) trace(ctx context.Context, found []*foreigner) error {
	step := func(activity string, work func(context.Context, *foreigner) error) error {
		return each(ctx, i.Manager, activity, networkWorkers, found, func(ctx context.Context, f *foreigner) error {
			if f.err == nil {
				f.err = work(ctx, f)
			}
			return ctx.Err()
		})
	}
	if err := step("Fetching", i.reach); err != nil {
		return err
	}
	paths := map[source.Source][]string{}
	for _, f := range found {
		if f.err == nil && f.spec.Skill == "" {
			paths[f.from] = append(paths[f.from], f.spec.Path)
		}
	}
	for from, wanted := range paths {
		_ = from.Prepare(ctx, "", wanted...) // it only saves requests; each skill's own fetch reports a failure
	}
	return step("Comparing", i.search)
}

// reach opens the first of a skill's possible sources that can be opened. It fails as the likeliest did.
func (i *importer) reach(ctx context.Context, f *foreigner) error {
	name := f.spec.Skill
	var first error
	for _, f.spec = range append([]source.Spec{f.spec}, f.otherSpecs...) {
		f.spec.Skill = name
		err := i.openSpec(ctx, f)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// openSpec opens f.spec, if the policy and the project's bounds allow.
func (i *importer) openSpec(ctx context.Context, f *foreigner) (err error) {
	if place, _ := i.outside(f.spec); place != "" && !i.typed.has(place) {
		return fault.Refuse("it comes from %s, which is outside the project", place).
			Hint("if you want that read, pass --allow-path %s", place)
	}
	if f.spec.IsLocal() {
		if f.spec.Location, err = scope.RealPath(f.spec.Location); err != nil {
			return err
		}
	}
	if f.spec.Skill == "" {
		err = i.releases.Policy.CheckSource(f.spec.Subject())
	}
	if err = cmp.Or(err, i.mayContact(f.spec)); err == nil {
		f.spec, f.from, err = i.open(ctx, f.spec)
	}
	return err
}

// search tries the source as it is now, and then its history.
func (i *importer) search(ctx context.Context, f *foreigner) error {
	if err := i.readCopies(f); err != nil {
		return err
	}
	err := i.tryNewest(ctx, f)
	if f.spec.Kind == source.Git && f.spec.Skill == "" && len(f.copies) > 0 && !f.isTraced() {
		failure := i.fetcher.History(ctx, f.spec, historyLimit, func(earlier *source.Fetched) bool {
			if files, err := skill.Inspect(earlier.Tree); err == nil { // a broken state cannot be pinned
				f.consider(earlier.Pin, files)
			}
			return f.isTraced()
		})
		if failure != nil {
			return failure
		}
	}
	if f.best == nil {
		return err
	}
	f.settleSpec()
	unsigned := release.Unsigned(source.Pinned(f.best.entry).Subject())
	return cmp.Or(i.checkOverlap(f.spec), i.releases.Admit(ctx, unsigned, f.best.files))
}

func (i *importer) readCopies(f *foreigner) error {
	defer i.useDisk()()
	f.copies = map[string]occupant{}
	for _, folder := range f.folders {
		name := folder + "/" + f.name
		found, err := i.look(name)
		if err != nil {
			return err
		}
		if len(found.files) > 0 {
			f.copies[name] = found
		}
	}
	return nil
}

func (i *importer) tryNewest(ctx context.Context, f *foreigner) error {
	newest := &member{name: f.name, spec: f.spec}
	if err := i.locate(ctx, newest); err != nil {
		return err
	}
	f.spec = newest.chosen.spec
	f.readEvals(ctx)
	err := i.try(ctx, f, newest)
	if f.spec.Kind == source.Folder && !newest.borrows { // its own folder is the shortest spelling
		f.spec = source.Spec{Kind: source.Folder, Location: filepath.Join(f.spec.Location, filepath.FromSlash(f.spec.Path))}
	}
	return err
}

// readEvals hashes the source's files that a copy has in its evals folder. One
// that cannot be read stays unknown, and so counts as the user's.
func (f *foreigner) readEvals(ctx context.Context) {
	f.evals = skill.Sums{}
	for _, found := range f.copies {
		for name := range found.files {
			if strings.HasPrefix(name, evalsFolder+"/") {
				f.evals[name] = ""
			}
		}
	}
	if len(f.evals) == 0 {
		return
	}
	fetched, err := f.from.Fetch(ctx, path.Join(f.spec.Path, evalsFolder))
	if err != nil {
		return
	}
	defer fetched.Close()
	for name := range f.evals {
		if data, err := fetched.Tree.ReadFile(strings.TrimPrefix(name, evalsFolder+"/")); err == nil {
			f.evals[name] = skill.Sum(data)
		}
	}
}

// try considers the state of the source that a member stands for.
func (i *importer) try(ctx context.Context, f *foreigner, m *member) error {
	fetched, files, err := i.inspect(ctx, m)
	if err != nil {
		return err
	}
	m.borrows = fetched.Borrows
	f.consider(fetched.Pin, files)
	return fetched.Close()
}

// isTraced reports whether nothing closer to what is on disk can be found.
func (f *foreigner) isTraced() bool { return f.best != nil && f.best.distance == 0 }

// consider keeps a state of the source if it is closer than any newer one.
func (f *foreigner) consider(pin lockfile.Entry, files *skill.Package) {
	next := f.compare(files)
	if f.best != nil && f.best.distance <= next.distance {
		return
	}
	scratch := &member{entry: pin, vetted: release.Unsigned("")}
	scratch.complete(files)
	scratch.entry.Dependencies = namesOfNeeds(scratch.needs)
	next.entry, f.best = scratch.entry, &next
}

// settleSpec turns the release that happened to be the newest into a range, so
// that an update moves on from it.
func (f *foreigner) settleSpec() {
	version := strings.TrimPrefix(f.spec.Ref, "v")
	if f.followsReleases && parseVersion(version) != nil {
		f.spec.Ref, f.spec.Range = "", "^"+version
		f.best.entry.Ref, f.best.entry.Version = f.spec.Range, version
	}
}
