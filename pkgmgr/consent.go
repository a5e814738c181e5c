package pkgmgr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill"
)

// A Consent is something about a skill that the user has to agree to.
type Consent struct {
	Skill string `json:"skill"`
	// Reason completes a sentence about the skill, such as "gains scripts".
	Reason string `json:"reason"`
	// Capability is "" if the signer has changed.
	Capability skill.Capability `json:"capability,omitempty"`
	// Uses shows the capability in full.
	Uses []skill.Use `json:"uses,omitempty"`
}

// RefuseWithout returns the error for consents that were not given. Its hint
// has the flags that give them.
func RefuseWithout(consents []Consent) error {
	var reasons, flags []string
	for _, consent := range consents {
		reasons = append(reasons, consent.Skill+" "+consent.Reason)
		if consent.Capability == "" {
			flags = append(flags, "--accept-signer")
		} else {
			flags = append(flags, "--allow "+string(consent.Capability))
		}
	}
	slices.Sort(flags)
	return fault.Refuse("%s", someOf(reasons)).Hint("if you agree to that, pass %s", strings.Join(slices.Compact(flags), " "))
}

// seekConsent asks about each new signer and capability, and writes into
// skills.yaml the answers that a clone will need.
func (p *planner) seekConsent() error {
	var missing []Consent
	rootsOf := p.rootsOf()
	for _, m := range p.sorted() {
		if !m.loaded {
			continue
		}
		if m.locked != nil && !m.locked.Signer.IsZero() && !signerOf(*m.locked).Same(signerOf(m.entry)) && !p.AcceptSigner {
			missing = append(missing, Consent{Skill: m.name, Reason: signerChange(*m.locked, m.entry)})
		}
		for _, name := range m.entry.Capabilities {
			capability := skill.Capability(name)
			// On claude.ai nothing runs unasked, but hidden text is still read.
			if p.scope.Kind == scope.ClaudeAI && capability != skill.HiddenText && capability.ActsUnseen() {
				continue
			}
			if reason := p.whyAsk(m, capability, rootsOf[m.name]); reason != "" && !slices.Contains(p.Allow, capability) {
				uses := slices.DeleteFunc(slices.Clone(m.uses), func(use skill.Use) bool { return use.Capability != capability })
				missing = append(missing, Consent{m.name, reason, capability, uses})
			}
			if capability.ActsUnseen() && !p.allows(rootsOf[m.name], capability) {
				p.agreed = append(p.agreed, agreement{rootsOf[m.name][0].name, capability})
			}
		}
	}
	if len(missing) > 0 {
		ask := p.Ask
		if ask == nil {
			ask = RefuseWithout
		}
		if err := ask(missing); err != nil {
			return err
		}
	}
	for _, a := range p.agreed {
		if want := p.wants.Skills[a.root]; !slices.Contains(want.Allow, string(a.capability)) {
			want.Allow = append(slices.Clone(want.Allow), string(a.capability))
			p.wants.Set(a.root, want)
		}
	}
	return nil
}

// An agreement is a capability to list under a skill in skills.yaml. It covers
// that skill's dependencies too, since they have no line of their own.
type agreement struct {
	root       string
	capability skill.Capability
}

func signerChange(old, next lockfile.Entry) string {
	if next.Signer.IsZero() {
		return fmt.Sprintf("was signed by %s, and is now unsigned", signerOf(old))
	}
	return fmt.Sprintf("was signed by %s, and is now signed by %s", signerOf(old), signerOf(next))
}

// whyAsk returns why a capability needs the user's consent now, or "". What
// skills.yaml allows covers the locked content, and a skill's first locking.
func (p *planner) whyAsk(m *member, capability skill.Capability, roots []*member) string {
	gained := m.locked != nil && !slices.Contains(m.locked.Capabilities, string(capability))
	switch {
	case gained && !m.entry.Local: // a local folder is the user's own work
		return "gains " + string(capability)
	case !capability.ActsUnseen():
		return ""
	case !p.allows(roots, capability),
		m.locked == nil && !slices.ContainsFunc(roots, func(root *member) bool { return root.locked == nil && p.allows([]*member{root}, capability) }):
		return map[skill.Capability]string{
			skill.RunsHooks:  "has hooks, which run without asking",
			skill.Plugin:     "acts as a plugin, which can start servers or change permissions",
			skill.HiddenText: "holds text that a reader cannot see",
		}[capability]
	case m.locked != nil && !gained && capability != skill.HiddenText && m.locked.Hooks != m.entry.Hooks:
		return "changes its " + string(capability) + ", or a script that it can run"
	}
	return ""
}

func (p *planner) allows(roots []*member, capability skill.Capability) bool {
	return slices.ContainsFunc(roots, func(root *member) bool {
		return slices.ContainsFunc(p.wants.Skills[root.name].Allow, func(name string) bool { return strings.EqualFold(name, string(capability)) })
	})
}

// rootsOf maps each member to the wanted skills that answer for it: itself, or
// else those that bring it in.
func (p *planner) rootsOf() map[string][]*member {
	roots := map[string][]*member{}
	for _, root := range p.sorted() {
		if !p.isRoot(root) {
			continue
		}
		seen := map[string]bool{root.name: true}
		for queue := []*member{root}; len(queue) > 0; queue = queue[1:] {
			roots[queue[0].name] = append(roots[queue[0].name], root)
			for _, name := range queue[0].entry.Dependencies {
				if dependency := p.members[name]; !seen[name] && !p.isRoot(dependency) {
					seen[name], queue = true, append(queue, dependency)
				}
			}
		}
	}
	return roots
}
