package pkgmgr

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
)

// Remove plans to take skills out of a scope, with the dependencies that
// nothing else needs.
func (m *Manager) Remove(ctx context.Context, options Options, names ...string) (*Plan, error) {
	return m.planChange(ctx, options, func(p *planner) error {
		p.removing = true
		for _, typed := range names {
			name, err := p.find(typed)
			if err != nil {
				return err
			}
			p.outgoing[name] = nil
			if _, locked := p.lock.Skills[name]; locked {
				p.outgoing[name] = p.lockedMember(name)
			}
		}
		removed := slices.Sorted(maps.Keys(p.outgoing))
		for _, name := range removed {
			staying := slices.DeleteFunc(neededBy(p.lock, name), func(other string) bool { return slices.Contains(removed, other) })
			if _, wanted := p.wants.Skills[name]; len(staying) > 0 && (!wanted || p.lock.Skills[name].OCI == "") {
				return fault.Refuse("%s is needed by %s", name, someOf(staying)).Hint("remove that too")
			} else if len(staying) > 0 {
				p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf("%s stays installed, as it is needed by %s", name, someOf(staying)))
			}
			p.wants.Delete(name)
		}
		return nil
	})
}
