package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/signing/identity"
)

// Policy is a stack of policy files. The zero Policy allows everything.
type Policy struct {
	layers []layer
}

// Facts is what has been established about one skill.
type Facts struct {
	Source string
	// Signers made a valid release statement or cosign signature for it.
	Signers []identity.Signer
	// EvalsPassedBy are those of Signers whose own statement meets the bar.
	// They are kept apart so that a stranger's passing claim cannot be joined
	// to an accepted signer's signature.
	EvalsPassedBy []identity.Signer
	// Approvers made a valid approval of it.
	Approvers    []identity.Signer
	Capabilities []string
	ContentHash  string
}

// Refusal says which rule of which file said no. The errors of the checks wrap
// one, and are of kind fault.Refused.
type Refusal struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"` // of the allow entry, if one applied
	Rule   string `json:"rule"`           // such as "allow.signers" or "deny.content"
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string {
	place := r.File
	if r.Line > 0 {
		place += fmt.Sprintf(":%d", r.Line)
	}
	return fmt.Sprintf("refused by %s (%s): %s", place, r.Rule, r.Reason)
}

// Files returns the path of each layer.
func (p *Policy) Files() []string {
	files := make([]string, len(p.layers))
	for i, l := range p.layers {
		files[i] = l.file
	}
	return files
}

// CheckSource returns nil if some skill from source could be allowed. Call it
// before any contact.
func (p *Policy) CheckSource(source string) error {
	return p.checkAllowed(source, Pattern.Matches)
}

// CheckPrefix is CheckSource for a repository or site whose skills' paths are
// not known yet: it returns nil if anything at or under prefix could be allowed.
func (p *Policy) CheckPrefix(prefix string) error {
	return p.checkAllowed(prefix, Pattern.MatchesUnder)
}

func (p *Policy) checkAllowed(source string, matches func(Pattern, string) bool) error {
	for _, l := range p.layers {
		if !l.allows(source, matches) {
			return l.refuseSource(source)
		}
	}
	return nil
}

// Check returns nil if every layer allows the skill.
func (p *Policy) Check(facts Facts) error {
	if err := p.CheckSource(facts.Source); err != nil {
		return err
	}
	for _, l := range p.layers {
		if refusal := l.check(facts); refusal != nil {
			refusal.File = l.file
			return fault.Refuse("%w", refusal).Hint("choose a skill or version that meets the rule, or ask whoever keeps that file")
		}
	}
	return nil
}

// ForCopyingTo returns the layers that bind the fetching of a skill which is to
// be copied into namespace. A layer that could allow the copy is left out: if it
// allows only the organisation's registry, copying is the one way in.
func (p *Policy) ForCopyingTo(namespace string) *Policy {
	return &Policy{slices.DeleteFunc(slices.Clone(p.layers), func(l layer) bool { return l.allows(namespace, Pattern.MatchesUnder) })}
}

// CheckCopy is Check for a skill that is being copied to destination. Each layer
// applies its rule for the original or, if it has none, its rule for the copy.
func (p *Policy) CheckCopy(original Facts, destination string) error {
	for _, l := range p.layers {
		facts := original
		if !l.allows(facts.Source, Pattern.Matches) {
			facts.Source = destination
		}
		if err := (&Policy{[]layer{l}}).Check(facts); err != nil {
			return err
		}
	}
	return nil
}

func (l layer) allows(source string, matches func(Pattern, string) bool) bool {
	return l.allowsAny || slices.ContainsFunc(l.rules, func(r rule) bool { return matches(r.source, source) })
}

func (l layer) refuseSource(source string) error {
	refusal := fault.Refuse("%w", &Refusal{File: l.file, Rule: "allow", Reason: "no entry matches the source " + source})
	var patterns []string
	for _, r := range l.rules {
		if (r.source + "/**").Matches(source) {
			return refusal.Hint("line %d allows only %s itself; %[2]s/** would allow what is under it", r.line, r.source)
		}
		if !slices.Contains(patterns, string(r.source)) {
			patterns = append(patterns, string(r.source))
		}
	}
	if len(patterns) == 0 || len(patterns) > 5 {
		return refusal.Hint("ask whoever keeps that file to allow it")
	}
	return refusal.Hint("it allows %s", strings.Join(patterns, ", "))
}

// check judges a skill whose source the layer allows.
func (l layer) check(facts Facts) *Refusal {
	if slices.Contains(l.content, facts.ContentHash) {
		return &Refusal{Rule: "deny.content", Reason: "its content is " + facts.ContentHash}
	}
	for _, capability := range facts.Capabilities {
		if slices.Contains(l.capabilities, capability) {
			return &Refusal{Rule: "deny.capabilities", Reason: "it has the capability " + capability}
		}
	}
	// Of the entries that fail, the one that the skill came closest to is the
	// one worth reporting.
	var closest *Refusal
	mostMet := -1
	for _, r := range l.rules {
		if !r.source.Matches(facts.Source) {
			continue
		}
		refusal, met := r.check(facts)
		if refusal == nil {
			return nil
		}
		if met > mostMet {
			closest, mostMet = refusal, met
		}
	}
	return closest
}

// check returns the first of r's three demands that facts fail, and how many
// came before it.
func (r rule) check(facts Facts) (*Refusal, int) {
	refuse := func(rule, format string, args ...any) *Refusal {
		return &Refusal{Line: r.line, Rule: rule, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case len(r.signers) > 0 && !anyMatch(r.signers, facts.Signers):
		return refuse("allow.signers", "it must be signed by %s, and is signed by %s", names(r.signers), describe(facts.Signers)), 0
	case len(r.approvers) > 0 && !anyMatch(r.approvers, facts.Approvers):
		return refuse("allow.approvers", "it must be approved by %s, and is approved by %s", names(r.approvers), describe(facts.Approvers)), 1
	case r.evals && (len(facts.EvalsPassedBy) == 0 || len(r.signers) > 0 && !anyMatch(r.signers, facts.EvalsPassedBy)):
		return refuse("allow.evals", "its signer does not state that 90%% of its evals passed, or that it is exempt"), 2
	}
	return nil, 3
}

func anyMatch(wanted []NamedSigner, signers []identity.Signer) bool {
	return slices.ContainsFunc(wanted, func(n NamedSigner) bool { return slices.ContainsFunc(signers, n.Matches) })
}

func names(signers []NamedSigner) string {
	var words []string
	for _, signer := range signers {
		words = append(words, signer.Name)
	}
	return strings.Join(words, " or ")
}

func describe(signers []identity.Signer) string {
	if len(signers) == 0 {
		return identity.Signer{}.String()
	}
	if len(signers) > 1 {
		return fmt.Sprintf("%s and %d more", signers[0], len(signers)-1)
	}
	return signers[0].String()
}
