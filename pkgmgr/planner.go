package pkgmgr

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// A planner makes the one kind of plan there is: bring the scope in line with
// its wants. Install, update and remove differ only in how they edit the wants
// first, and in which members they mark.
type planner struct {
	*workspace
	Options
	plan    *Plan
	members map[string]*member
	// outgoing holds the skills that an operation removes by name, as they were
	// locked. One that is left over from an earlier lock is nil.
	outgoing map[string]*member

	focusAll   bool         // the command is about every skill
	refreshAll bool         // and wants the newest of each
	othersMode resolve.Mode // how firmly the rest keep their versions
	checkYanks bool         // ask whether locked versions have been yanked
	updating   bool         // go around the skills that the user has edited
	removing   bool         // fetch nothing for the skills that stay
	writeMap   bool         // whatever skills.yaml says

	blocking []Conflict      // what stopped this plan from changing the lock
	spared   map[string]bool // the skills that stay, since they stopped an earlier plan

	presetLock bool // the lock has been given entries that its file lacks

	next   *lockfile.Lock    // what the lock will be, once every member is prepared
	folded map[string]string // the wanted names, by skill.Fold
}

// planChange opens a scope, lets edit say what is wanted, and plans the rest.
func (m *Manager) planChange(ctx context.Context, options Options, edit func(*planner) error) (*Plan, error) {
	w, err := m.openWorkspace(ctx, options.Scope, access(!options.DryRun))
	if err != nil {
		return nil, err
	}
	p := w.newPlanner(options)
	if err = p.run(ctx, edit); p.updating && p.blocking != nil {
		p, err = p.planAround(ctx, edit)
	}
	if err != nil {
		return nil, w.abandon(err)
	}
	return p.plan, nil
}

func (w *workspace) newPlanner(options Options) *planner {
	plan := &Plan{Changes: []Change{}, workspace: w}
	if w.txn != nil && w.txn.Recovered {
		plan.Warnings = append(plan.Warnings, "undid a command that was interrupted")
	}
	return &planner{workspace: w, Options: options, plan: plan, members: map[string]*member{}, outgoing: map[string]*member{}}
}

func (p *planner) run(ctx context.Context, edit func(*planner) error) error {
	if err := edit(p); err != nil {
		return err
	}
	if p.Locked {
		if err := p.requireMerged(); err != nil {
			return err
		}
	}
	if err := p.pin(ctx); err != nil {
		return err
	}
	members, pins := p.sorted(), p.nextLock()
	err := each(ctx, p.Manager, "Installing", networkWorkers, members, func(ctx context.Context, m *member) error {
		return about(m.name, p.prepare(ctx, m, pins))
	})
	if err != nil {
		return err
	}
	for _, m := range members {
		if err := p.checkNeeds(m); err != nil {
			return err
		}
		p.plan.unfinished = errors.Join(p.plan.unfinished, m.gone)
	}
	if p.next = p.nextLock(); p.Locked && !p.next.Equal(p.lock) {
		return p.outOfDate("it would have to change")
	}
	placed, err := p.place(ctx)
	if err != nil {
		return err
	}
	if err := p.seekConsent(); err != nil {
		return err
	}
	p.plan.Scope = p.info()
	return cmp.Or(p.editFiles(placed), ctx.Err())
}

// prepare loads a member, unless it is in place or is to be left alone.
func (p *planner) prepare(ctx context.Context, m *member, pins *lockfile.Lock) error {
	if m.loaded {
		return nil
	}
	if m.pinned && (p.leavesAlone(m) || p.isCurrent(m, pins)) {
		m.installed = p.record.Skills[m.name]
		return nil
	}
	dependencies := m.entry.Dependencies
	err := p.load(ctx, m, true)
	m.entry.Dependencies = dependencies
	return err
}

// leavesAlone reports whether a command about other skills can pass over this
// one, so that neither an edit to it nor its source being down stops them.
func (p *planner) leavesAlone(m *member) bool {
	recorded, ok := p.record.Skills[m.name]
	return !m.focus && (p.removing && (ok || !p.wants.Map) || recorded.Basis == p.basis(m.entry, p.lock))
}

// isCurrent reports whether a member was checked and installed for this very
// lock entry, and is untouched. Under a policy everything is judged afresh,
// since the policy may be newer than the installation.
func (p *planner) isCurrent(m *member, pins *lockfile.Lock) bool {
	recorded := p.record.Skills[m.name]
	if recorded.Basis != p.basis(m.entry, pins) || len(recorded.Items) == 0 || p.hasPolicy() {
		return false
	}
	defer p.useDisk()()
	// The lock has no path for an archive, so only its bytes tell that another is wanted.
	if m.entry.Archive && p.checkReach(m.spec) == nil && source.Replaced(m.spec, m.entry) {
		return false
	}
	for name, content := range recorded.Items {
		if found, err := p.look(name); err != nil || found.content != content {
			return false
		}
	}
	return recorded.Content == m.entry.Content
}

func (p *planner) nextLock() *lockfile.Lock {
	next := &lockfile.Lock{Skills: make(map[string]lockfile.Entry, len(p.members))}
	for name, m := range p.members {
		next.Skills[name] = m.entry
	}
	return next
}

// placement is the outcome of placing every skill.
type placement struct {
	record   scope.Record
	hadHooks []hooks.Group   // the groups in settings.json that are skillpm's
	held     map[string]bool // the skills that stay as the record has them
}

// isSystemError tells a full or failing disk from a fault in a skill.
func isSystemError(err error) bool {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return fromSystem && !errors.Is(err, fs.ErrNotExist)
}
