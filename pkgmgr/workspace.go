package pkgmgr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// A workspace is a scope that one operation has open and locked, with its
// three files read: what is wanted, what is pinned, and what was installed.
type workspace struct {
	*sources
	scope  *scope.Scope
	layout scope.Layout

	wants  *lockfile.Wants // operations edit it
	wanted lockfile.Wants  // as it was
	lock   *lockfile.Lock
	record scope.Record
	// asRead holds those files' bytes by name, and nil for one that is absent.
	asRead map[string][]byte

	// doubtsLock has each source show that it holds the files that the lock says.
	doubtsLock bool

	txn    *txn.Txn // nil unless the operation writes
	unlock func() error
	// disk bounds the skills being read or copied at once. Many more may be
	// waiting on the network.
	disk  chan struct{}
	typed typedPaths
}

// access says whether an operation may write to its scope.
type access bool

const (
	readOnly  access = false
	readWrite access = true
)

// openWorkspace locks and reads a scope. Close the result.
func (m *Manager) openWorkspace(ctx context.Context, choice scope.Choice, mode access, trusted ...policy.NamedSigner) (*workspace, error) {
	located, err := scope.Locate(choice, m.Dir, m.Config.Dir)
	if err != nil {
		return nil, err
	}
	w := &workspace{scope: located, disk: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
	w.typed.file = filepath.Join(m.Config.Dir, typedPathsFile)
	if w.sources, err = m.openSources(located.Project, trusted...); err != nil {
		return nil, err
	}
	if err := w.acquire(ctx, mode); err != nil {
		return nil, err
	}
	if err := w.read(); err != nil {
		return nil, w.abandon(err)
	}
	return w, nil
}

func (w *workspace) acquire(ctx context.Context, mode access) (err error) {
	waiting := func() { w.report(Event{Activity: "Waiting for another skillpm", Subject: w.scope.Root}) }
	if mode == readWrite {
		w.txn, err = txn.Begin(ctx, txn.Options{State: w.scope.State(), Locate: w.scope.Path, Waiting: waiting, Step: w.beforeWrite})
		w.unlock = func() error { return w.txn.Close() }
		return err
	}
	if w.unlock, err = txn.Share(ctx, w.scope.State(), waiting); err != nil || !txn.Interrupted(w.scope.State()) {
		return err
	}
	interrupted := fault.New("a command was interrupted part-way through changing %s", w.scope.Root).
		Hint("`skillpm install%s` undoes it", w.scope.Flag())
	return errors.Join(interrupted, w.unlock())
}

// abandon closes the workspace after an error, which must not hide where
// recovery has put something.
func (w *workspace) abandon(err error) error {
	if w.txn != nil {
		for _, backup := range w.txn.Backups {
			err = fmt.Errorf("%w\n(an interrupted command was undone; the earlier %s is now %s)", err, backup.From, backup.To)
		}
	}
	return errors.Join(err, w.Close())
}

// useDisk waits for a turn at the disk, and returns the function that ends it.
func (w *workspace) useDisk() (done func()) {
	w.disk <- struct{}{}
	return func() { <-w.disk }
}

// Close discards whatever was staged, and unlocks the scope.
func (w *workspace) Close() error { return errors.Join(w.sources.Close(), w.unlock()) }

func (w *workspace) read() (err error) {
	var wants, lock, record []byte
	var group errgroup.Group
	group.Go(func() (err error) {
		if lock, err = w.readFile(lockfile.LockName); err != nil || lock == nil {
			w.lock = &lockfile.Lock{Skills: map[string]lockfile.Entry{}}
			return err
		}
		w.lock, err = lockfile.ParseLock(w.describe(lockfile.LockName), lock)
		return err
	})
	group.Go(func() (err error) {
		w.record, record, err = w.scope.ReadRecord()
		return err
	})
	if wants, err = w.readFile(lockfile.WantsName); err == nil {
		w.wants, err = lockfile.ParseWants(w.describe(lockfile.WantsName), wants)
	}
	if other := group.Wait(); err != nil || other != nil {
		return cmp.Or(err, other)
	}
	w.asRead = map[string][]byte{lockfile.WantsName: wants, lockfile.LockName: lock, scope.RecordName: record}
	if wants == nil && len(w.lock.Skills) > 0 {
		return fault.New("%s has a %s but no %s", w.scope.Root, lockfile.LockName, lockfile.WantsName).
			Hint("put %s back, or delete the lock to start afresh", lockfile.WantsName)
	}
	if len(bytes.Trim(wants, "\ufeff \t\r\n")) == 0 && len(w.lock.Skills) > 0 { // more likely a failed save than a wish
		return fault.New("%s is empty, and %s has skills", w.describe(lockfile.WantsName), lockfile.LockName).
			Hint("put its text back, or write `skills:` in it to remove them all")
	}
	if wants == nil && w.scope.Kind != scope.ClaudeAI {
		// Written into a new file, so that every clone uses the same agents.
		w.wants.SetAgents(w.Config.Agents)
	}
	w.wanted = *w.wants
	w.wanted.Skills = maps.Clone(w.wants.Skills)
	return w.layOut()
}

func (w *workspace) agents() []string {
	switch {
	case len(w.wants.Agents) > 0:
		return w.wants.Agents
	case w.scope.Kind == scope.Personal && len(w.Config.Agents) > 0:
		return w.Config.Agents
	}
	return []string{scope.ClaudeCode}
}

// layOut works out where things go for the agents that are wanted.
func (w *workspace) layOut() (err error) {
	if w.layout, err = w.scope.Layout(w.agents()); err != nil {
		return err
	}
	// A skill's own folder can be a project too. What the scope writes there
	// must not end up in the next copy of the skill.
	w.fetcher.Skip = nil
	for _, name := range w.layout.SkillFolders {
		folder, err := w.scope.Folder(name)
		if err != nil {
			return err
		}
		w.fetcher.Skip = append(w.fetcher.Skip, folder, filepath.Join(filepath.Dir(folder), scope.AttributesFile))
	}
	w.fetcher.Skip = append(w.fetcher.Skip, filepath.Join(w.scope.Root, lockfile.WantsName), filepath.Join(w.scope.Root, lockfile.LockName))
	if w.scope.Kind == scope.ClaudeAI {
		w.fetcher.Skip = append(w.fetcher.Skip, w.scope.Root)
	}
	return nil
}

// readFile returns one of the scope's files, or nil if it does not exist.
func (w *workspace) readFile(name string) ([]byte, error) {
	path, err := w.scope.Path(name)
	if err != nil {
		return nil, err
	}
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// describe names one of the scope's files for a message.
func (w *workspace) describe(name string) string {
	if w.scope.Kind == scope.Project || filepath.IsAbs(name) {
		return w.scope.Display(name)
	}
	return w.scope.Display(filepath.Join(w.scope.Root, name))
}

func (w *workspace) requireWants() error {
	if w.asRead[lockfile.WantsName] != nil {
		return nil
	}
	return fault.New("there is no %s in %s", lockfile.WantsName, w.scope.Root).
		Hint("add a skill with `skillpm install SOURCE%s`", w.scope.Flag())
}

// requireMerged is for the commands that cannot resolve conflict markers.
func (w *workspace) requireMerged() error {
	if !w.lock.Merged && !w.wants.Merged {
		return nil
	}
	return fault.Refuse("%s or %s has git's conflict markers", lockfile.WantsName, lockfile.LockName).
		Hint("`skillpm install%s` resolves them", w.scope.Flag())
}

// expectLocked lets the locked skills of one commit be fetched together.
func (w *workspace) expectLocked() { w.fetcher.Expect(slices.Collect(maps.Values(w.lock.Skills))) }

// names returns every skill that is wanted or locked, in order.
func (w *workspace) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(w.wants.Skills)), maps.Keys(w.lock.Skills))
	slices.Sort(names)
	return slices.Compact(names)
}

// find returns the name in the scope that a user means, whatever letter case
// or Unicode form they typed. It may be left over from an earlier lock.
func (w *workspace) find(typed string) (string, error) {
	names := w.names()
	known := append(slices.Clone(names), slices.Sorted(maps.Keys(w.record.Skills))...)
	typed = strings.TrimRight(typed, `/\`)
	if i := slices.IndexFunc(known, func(name string) bool { return skill.Fold(name) == skill.Fold(typed) }); i >= 0 {
		return known[i], nil
	}
	for _, name := range w.foldersOf(typed, true) {
		if found, _ := w.look(name); found.fingerprint != "" {
			return "", fault.Refuse("skillpm did not install %s, and leaves it alone", w.describe(name))
		}
	}
	unknown := fault.New("%s is not in %s", typed, w.describe(lockfile.WantsName))
	if name, version, ok := strings.Cut(typed, "@"); ok && w.lock.Skills[name].OCI != "" {
		return "", unknown.Hint("to choose a version, run `skillpm install \"%s@%s\"%s`", w.lock.Skills[name].OCI, version, w.scope.Flag())
	}
	if len(names) == 0 {
		return "", unknown.Hint("this scope has no skills")
	}
	return "", unknownName(unknown, typed, names)
}
