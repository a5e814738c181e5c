package pkgmgr

import (
	"bytes"
	"cmp"
	"fmt"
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
	if err := cmp.Or(p.editSettings(&placed), p.editMap(placed), p.editWants(), p.editLock()); err != nil {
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

func (p *planner) editLock() error {
	p.plan.Merged = p.lock.Merged || p.wants.Merged
	if !p.lock.Merged && !p.presetLock && p.next.Equal(p.lock) {
		return nil
	}
	after, err := p.next.Marshal()
	if err != nil {
		return err
	}
	return cmp.Or(p.edit(lockfile.LockName, p.asRead[lockfile.LockName], after, txn.Precious), p.editAttributes())
}

// attributesRule stops git from converting line endings under skills/, so that
// a project which commits its skills gives every clone the same bytes.
const attributesRule = "skills/** -text"

func (p *planner) editAttributes() error {
	if p.scope.Kind != scope.Project || len(p.members) == 0 {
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
	var wanted []hooks.Group
	for _, installed := range placed.inOrder() {
		wanted = append(wanted, installed.Hooks...)
	}
	if len(wanted)+len(placed.hadHooks) == 0 {
		return nil
	}
	name := p.scope.Claude(scope.Settings)
	before, err := p.readFile(name)
	if err != nil {
		return err
	}
	if p.hasPolicy() {
		if wanted, err = p.judgedHooks(wanted, before); err != nil {
			return fmt.Errorf("%s:%w", p.describe(name), err)
		}
	}
	result, err := hooks.Sync(before, placed.hadHooks, wanted, placed.record.Hooks)
	if err != nil {
		return fmt.Errorf("%s:%w", p.describe(name), err)
	}
	placed.record.Hooks, p.plan.HooksAdded = result.Note, result.Added
	return p.edit(name, before, result.Settings, txn.Precious)
}

// judgedHooks leaves out each hook whose adding would rest on the record alone,
// which a clone can forge, rather than on files that the policy has just allowed.
func (p *planner) judgedHooks(wanted []hooks.Group, settings []byte) ([]hooks.Group, error) {
	present, err := hooks.Present(settings)
	var judged []hooks.Group
	for _, m := range p.members {
		if m.loaded {
			judged = append(judged, m.installed.Hooks...)
		}
	}
	return slices.DeleteFunc(wanted, func(group hooks.Group) bool {
		return !present.Has(group) && !slices.ContainsFunc(judged, func(own hooks.Group) bool {
			return own.Event == group.Event && bytes.Equal(own.Value, group.Value)
		})
	}), err
}

func (p *planner) editMap(placed placement) error {
	if !p.writeMap && !p.wants.Map || !p.layout.Claude {
		return nil
	}
	var entries []skillmap.Entry
	for _, installed := range placed.inOrder() {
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
