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
	var agreed []agreement
	now, before := consents{p.wants, p.next}, consents{&p.wanted, p.lock}
	for _, m := range p.sorted() {
		if m.loaded && m.locked != nil && !m.locked.Signer.IsZero() && !signerOf(*m.locked).Same(signerOf(m.entry)) && !p.AcceptSigner {
			missing = append(missing, Consent{Skill: m.name, Reason: signerChange(*m.locked, m.entry)})
		}
		for _, name := range m.entry.Capabilities {
			capability := skill.Capability(name)
			// On claude.ai nothing runs unasked, but hidden text is still read.
			if p.scope.Kind == scope.ClaudeAI && capability != skill.HiddenText && capability.ActsUnseen() {
				continue
			}
			unlisted := capability.ActsUnseen() && !now.cover(m.name, capability)
			switch {
			case unlisted && m.entry.OCI != "" && !m.changesLock() && before.cover(m.name, capability):
				// The release is the same, and another line now answers for it.
			case !m.loaded:
				continue
			case !slices.Contains(p.Allow, capability):
				if reason := p.whyAsk(m, capability, now); reason != "" {
					uses := slices.DeleteFunc(slices.Clone(m.uses), func(use skill.Use) bool { return use.Capability != capability })
					missing = append(missing, Consent{m.name, reason, capability, uses})
				}
			}
			if unlisted {
				agreed = append(agreed, agreement{rootsOf(p.wants, p.next, m.name)[0], capability})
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
	for _, a := range agreed {
		if want := p.wants.Skills[a.root]; !now.lists(a.root, a.capability) {
			want.Allow = append(slices.Clone(want.Allow), string(a.capability))
			p.wants.Set(a.root, want)
		}
	}
	return nil
}

// An agreement is a capability to list under a skill in skills.yaml.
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
func (p *planner) whyAsk(m *member, capability skill.Capability, given consents) string {
	had := func(name string) bool { return slices.Contains(p.lock.Skills[name].Capabilities, string(capability)) }
	isNew := func(name string) bool { return p.members[name].locked == nil }
	isOwn := func(name string) bool { return p.members[name].entry.Local } // a local folder is the user's own work
	roots := rootsOf(p.wants, p.next, m.name)
	switch {
	case !isNew(m.name) && !had(m.name) && !isOwn(m.name):
		return "gains " + string(capability)
	case !capability.ActsUnseen():
		// A skill can gain a capability by way of a new dependency, too.
		if isNew(m.name) && !slices.ContainsFunc(roots, func(root string) bool { return isNew(root) || isOwn(root) || had(root) }) {
			return "is a new dependency of " + someOf(roots) + ", and brings " + string(capability)
		}
	case !slices.ContainsFunc(roots, func(root string) bool { return given.lists(root, capability) && (isNew(root) || !isNew(m.name)) }):
		return map[skill.Capability]string{
			skill.RunsHooks:  "has hooks, which run without asking",
			skill.Plugin:     "acts as a plugin, which can start servers or change permissions",
			skill.HiddenText: "holds text that a reader cannot see",
		}[capability]
	case had(m.name) && capability != skill.HiddenText && m.locked.Hooks != m.entry.Hooks:
		return "changes its " + string(capability) + ", or a script that it can run"
	}
	return ""
}

// consents reads the `allow` lists of skills.yaml. A skill's list covers its
// dependencies too, since they have no line of their own.
type consents struct {
	wants *lockfile.Wants
	lock  *lockfile.Lock
}

func (c consents) lists(root string, capability skill.Capability) bool {
	return slices.ContainsFunc(c.wants.Skills[root].Allow, func(name string) bool { return strings.EqualFold(name, string(capability)) })
}

func (c consents) cover(name string, capability skill.Capability) bool {
	return slices.ContainsFunc(rootsOf(c.wants, c.lock, name), func(root string) bool { return c.lists(root, capability) })
}
