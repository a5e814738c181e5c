package pkgmgr

import (
	"cmp"
	"errors"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/pkgmgr/txn"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// Options are what every change to a scope takes.
type Options struct {
	Scope scope.Choice
	// DryRun makes a Plan that cannot be applied, and writes only to the cache.
	DryRun bool
	// Locked refuses any plan that would change skills.yaml or the lock.
	Locked bool
	// Force moves the user's changes to a backup, rather than stopping at them.
	Force bool

	// Allow and AcceptSigner give consent ahead of time.
	Allow        []skill.Capability
	AcceptSigner bool
	// Ask, if set, is given whatever else needs consent, and returns nil to agree.
	Ask func([]Consent) error
}

// A Plan is a change to a scope that is checked and staged, but not made. The
// scope stays locked until the Plan is closed.
type Plan struct {
	Scope ScopeInfo `json:"scope"`
	// Changes has one entry for each skill that changes, by name.
	Changes []Change `json:"changes"`
	// Unchanged counts the other skills.
	Unchanged int `json:"unchanged"`
	// Edited lists the scope's own files that change, such as skills.lock.
	Edited []string `json:"edited,omitempty"`
	// Merged says that the edits resolve a conflict that git left in them.
	Merged bool `json:"merged,omitempty"`
	// HooksAdded lists what goes into settings.json.
	HooksAdded []hooks.Group `json:"hooks_added,omitempty"`
	// Map is the table in CLAUDE.md, if the scope keeps one.
	Map []skillmap.Entry `json:"map,omitempty"`
	// Imported lists what an import takes over.
	Imported []Imported `json:"imported,omitempty"`
	// Held lists skills that stay as they are because of the user's changes.
	Held     []Conflict `json:"held,omitempty"`
	Skipped  []Skipped  `json:"skipped,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	// Backups is complete once the plan has been applied.
	Backups []txn.Backup `json:"backups,omitempty"`
	Applied bool         `json:"applied"`

	workspace  *workspace
	unfinished error // an operation's own account of what it left undone
}

// ScopeInfo says where a scope is.
type ScopeInfo struct {
	Kind scope.Kind `json:"kind"`
	Root string     `json:"root"`
	// Folders are where its skills go, spelled for people.
	Folders []string `json:"folders"`
}

func (w *workspace) info() ScopeInfo {
	info := ScopeInfo{Kind: w.scope.Kind, Root: w.scope.Root}
	for _, name := range w.layout.SkillFolders {
		info.Folders = append(info.Folders, w.scope.Display(name))
	}
	if w.scope.Kind == scope.ClaudeAI {
		info.Folders = []string{w.scope.Root}
	}
	return info
}

// Action is what happens to one skill.
type Action string

// The actions.
const (
	Added   Action = "added"   // its files are put in place
	Updated Action = "updated" // they replace other files
	Adopted Action = "adopted" // they were there already
	Removed Action = "removed"
)

// Change is what a Plan does to one skill.
type Change struct {
	Action Action `json:"action"`
	Skill
	// Previous is the revision that an update replaces.
	Previous string `json:"previous,omitempty"`
	// Files says how an update differs from that.
	Files FileChanges `json:"files,omitzero"`
	// Extras lists what it installs outside the folders of skills, such as commands.
	Extras []string `json:"extras,omitempty"`
	// Dropped lists what an update takes away, such as another agent's copy.
	Dropped []string `json:"dropped,omitempty"`
	// Upload says what was converted for claude.ai.
	Upload *claudeai.Upload `json:"upload,omitempty"`
}

// FileChanges lists paths in a skill.
type FileChanges struct {
	Added   []string `json:"added,omitempty"`
	Changed []string `json:"changed,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

func compareFiles(old, next skill.Sums) FileChanges {
	var changes FileChanges
	for _, name := range old.Differences(next) {
		switch {
		case old[name] == "":
			changes.Added = append(changes.Added, name)
		case next[name] == "":
			changes.Removed = append(changes.Removed, name)
		default:
			changes.Changed = append(changes.Changed, name)
		}
	}
	return changes
}

// A Conflict is something of the user's that is in a skill's way.
type Conflict struct {
	Skill string `json:"skill"`
	Path  string `json:"path"`
	// Edited is set if skillpm installed it, and Files then says what differs.
	Edited bool     `json:"edited"`
	Files  []string `json:"files,omitempty"`
}

func (c Conflict) String() string {
	switch {
	case !c.Edited:
		return c.Path + " is in the way of " + c.Skill + ", and skillpm did not put it there"
	case len(c.Files) == 0:
		return c.Skill + " has changes of yours: " + c.Path
	}
	return c.Skill + " has changes of yours: " + someOf(c.Files)
}

func (w *workspace) refuseConflicts(conflicts []Conflict) error {
	if len(conflicts) == 0 {
		return nil
	}
	var lines []string
	for _, conflict := range conflicts {
		lines = append(lines, conflict.String())
	}
	refusal := fault.Refuse("%s", strings.Join(lines, "\n"))
	switch first := conflicts[0]; {
	case !first.Edited:
		return refusal.Hint("rename yours, or give a skill's folder another name with --as NAME; --force moves yours to a backup")
	case w.scope.Kind == scope.ClaudeAI: // diff does not look inside a zip
		return refusal.Hint("--force moves them to a backup")
	default:
		return refusal.Hint("see them with `skillpm diff %s%s`; --force moves them to a backup", first.Skill, w.scope.Flag())
	}
}

// Apply makes the change, whole or not at all.
func (p *Plan) Apply() error {
	w := p.workspace
	if w.txn == nil {
		return errors.New("a dry run cannot be applied")
	}
	if err := w.typed.save(); err != nil {
		return err
	}
	err := w.txn.Commit()
	p.Backups, p.Applied = w.txn.Backups, err == nil
	return err
}

// Unfinished returns a refusal if skills were held, since the scope then does
// not have the locked bytes. The rest of the plan is good all the same.
func (p *Plan) Unfinished() error {
	return cmp.Or(p.unfinished, p.workspace.refuseConflicts(p.Held))
}

// Close releases the scope, and discards the plan if it was not applied.
func (p *Plan) Close() error { return p.workspace.Close() }
