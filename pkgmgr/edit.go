package pkgmgr

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
)

// editFiles stages the files that the whole scope shares. Each is written only
// if its meaning changes, so one that git has given CRLF is left alone.
func (p *planner) editFiles(placed placement) error {
	newLock := p.lock.Merged || p.presetLock || !p.next.Equal(p.lock)
	if err := cmp.Or(p.editSettings(&placed), p.editMap(placed), p.editWants(), p.editLock(newLock), p.editAttributes(newLock)); err != nil {
		return err
	}
	before := p.asRead[scope.RecordName]
	if before == nil && len(placed.record.Skills) == 0 {
		return nil
	}
	after, err := placed.record.Marshal()
	if err != nil || p.txn == nil || bytes.Equal(before, after) {
		return err
	}
	return p.txn.AddFile(txn.Change{Name: scope.RecordName, Before: sumOf(before)}, after, txn.Derived)
}

func sumOf(data []byte) string {
	if data == nil {
		return ""
	}
	return skill.Sum(data)
}

// edit replaces a file that was read as before. Nil stands for no file.
func (p *planner) edit(name string, before, after []byte, durability txn.Durability) error {
	if sumOf(before) == sumOf(after) {
		return nil
	}
	p.plan.Edited = append(p.plan.Edited, p.describe(name))
	if p.txn == nil {
		return nil
	}
	return p.txn.AddFile(txn.Change{Name: name, Before: sumOf(before)}, after, durability)
}

func (p *planner) editWants() error {
	before := p.asRead[lockfile.WantsName]
	if p.wants.Equal(&p.wanted) && !p.wants.Merged {
		return nil
	}
	if p.Locked {
		return p.outOfDate(lockfile.WantsName + " would have to change")
	}
	after, err := p.wants.Marshal()
	if err != nil {
		return err
	}
	return p.edit(lockfile.WantsName, before, after, txn.Precious)
}

func (p *planner) editLock(newLock bool) error {
	p.plan.Merged = p.lock.Merged || p.wants.Merged
	if !newLock {
		return nil
	}
	after, err := p.next.Marshal()
	if err != nil {
		return err
	}
	return p.edit(lockfile.LockName, p.asRead[lockfile.LockName], after, txn.Precious)
}

// attributesRule stops git from converting line endings under skills/, so that
// a project which commits its skills gives every clone the same bytes.
const attributesRule = "skills/** -text"

func (p *planner) editAttributes(newLock bool) error {
	if p.scope.Kind != scope.Project || len(p.members) == 0 || p.Locked {
		return nil
	}
	// A plain restore leaves the project's files alone. A new agent changes no
	// lock, but shows in skills.yaml, or as a change to skills that were here.
	restores := p.wants.Equal(&p.wanted) && (len(p.record.Skills) == 0 || len(p.plan.Changes) == 0)
	if restores && !newLock {
		return nil
	}
	for _, folder := range p.layout.SkillFolders {
		name := scope.Attributes(folder)
		before, err := p.readFile(name)
		if err != nil {
			return err
		}
		if bytes.Contains(before, []byte(attributesRule)) {
			continue
		}
		text := string(before)
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "# Installed skills keep their bytes in every clone.\n" + attributesRule + "\n"
		if folder == p.scope.Claude("skills") {
			text += scope.Packages + "/** -text\n"
		}
		if err := p.edit(name, before, []byte(text), txn.Durability(before != nil)); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) editSettings(placed *placement) error {
	hasHooks := func(installed scope.Installed) bool { return len(installed.Hooks) > 0 }
	if len(placed.hadHooks) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(placed.record.Skills)), hasHooks) {
		return nil
	}
	name := p.scope.Claude(scope.Settings)
	before, err := p.readFile(name)
	if err != nil {
		return err
	}
	present, err := hooks.Present(before)
	var result hooks.Result
	if err == nil {
		unrecorded := p.unrecordedHooks(present)
		had, wanted := slices.Concat(placed.hadHooks, unrecorded), slices.Concat(p.wantedHooks(placed, present), unrecorded)
		result, err = hooks.Sync(before, had, wanted, placed.record.Hooks)
	}
	if err != nil {
		return fmt.Errorf("%s:%w", p.describe(name), err)
	}
	placed.record.Hooks, p.plan.HooksAdded = result.Note, result.Added
	return p.edit(name, before, result.Settings, txn.Precious)
}

// wantedHooks returns the groups that settings.json is to have. A recorded one
// stays if it is present, but is added only if the record is of what the lock
// now pins. Under a policy even that will not do, since a clone can forge a
// record: the policy must just have allowed the skill's files.
func (p *planner) wantedHooks(placed *placement, present hooks.Set) (wanted []hooks.Group) {
	for _, name := range slices.Sorted(maps.Keys(placed.record.Skills)) {
		installed, m := placed.record.Skills[name], p.members[name]
		if len(installed.Hooks) == 0 {
			continue
		}
		mayAdd := m != nil && !placed.held[name] && (m.loaded || !p.hasPolicy() && installed.Basis == p.basis(m.entry, p.next))
		for _, group := range installed.Hooks {
			if mayAdd || present.Has(group) {
				wanted = append(wanted, group)
			}
		}
	}
	return wanted
}

// unrecordedHooks returns the groups in settings.json that belong to skills which
// were passed over. They stay, though a skill that goes may have one of them too.
func (p *planner) unrecordedHooks(present hooks.Set) (groups []hooks.Group) {
	for _, m := range p.sorted() {
		if m.entry.Hooks != "" {
			installed, _ := p.passedOver(m)
			groups = append(groups, installed.Hooks...)
		}
	}
	return slices.DeleteFunc(groups, func(group hooks.Group) bool { return !present.Has(group) })
}

func (p *planner) editMap(placed placement) error {
	if !p.writeMap && !p.wants.Map || !p.layout.Claude {
		return nil
	}
	var entries []skillmap.Entry
	for _, name := range slices.Sorted(maps.Keys(placed.record.Skills)) {
		installed, ok := p.passedOver(p.members[name])
		if !ok {
			installed = placed.record.Skills[name]
		}
		entries = append(entries, installed.Map...)
	}
	own, err := p.unmanagedEntries(placed.record)
	if err != nil {
		return err
	}
	name := p.scope.Memory()
	before, err := p.readFile(name)
	if err != nil {
		return err
	}
	p.plan.Map = slices.Concat(entries, own)
	after, err := skillmap.Update(before, p.plan.Map)
	if err != nil {
		return fmt.Errorf("%s:%w", p.describe(name), err)
	}
	if before == nil && len(after) == 0 {
		return nil
	}
	return p.edit(name, before, after, txn.Precious)
}
