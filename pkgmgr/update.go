package pkgmgr

import (
	"context"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
	"github.com/skillpm/skillpm/pkgmgr/source"
)

// UpdateOptions says which skills to move, and how far.
type UpdateOptions struct {
	Options
	// Names are the skills to move. With none, all move.
	Names []string
	// Latest goes past the ranges in skills.yaml, and rewrites them.
	Latest bool
}

// Update plans to move skills to the newest that their sources offer.
func (m *Manager) Update(ctx context.Context, options UpdateOptions) (*Plan, error) {
	return m.planChange(ctx, options.Options, func(p *planner) error {
		if err := p.markForUpdate(options.Names); err != nil || !options.Latest {
			return err
		}
		return p.liftRanges(ctx)
	})
}

func (p *planner) markForUpdate(names []string) error {
	if err := p.requireWants(); err != nil {
		return err
	}
	p.othersMode, p.checkYanks = resolve.Frozen, true
	p.focusAll, p.refreshAll = len(names) == 0, len(names) == 0
	for _, typed := range names {
		name, err := p.find(typed)
		if err != nil {
			return err
		}
		p.member(name).focus, p.member(name).refresh = true, true
	}
	return nil
}

func (p *planner) liftRanges(ctx context.Context) (err error) {
	for name := range p.wants.Skills {
		m := p.member(name)
		if m.spec, err = p.specOf(name); err != nil {
			return err
		}
		switch {
		case !m.refresh || m.spec.Range == "":
		case m.isRelease():
			m.unbounded = true
		case m.spec.Kind == source.Git:
			if err := p.mayContact(m.spec); err != nil {
				return about(name, err)
			}
			newest, err := p.fetcher.NewestVersion(ctx, m.spec)
			if err != nil {
				return about(name, err)
			}
			if !inRange(m.spec.Range, newest.String()) {
				m.spec.Range = "^" + newest.String()
				p.setWant(name, m.spec)
			}
		}
	}
	return nil
}
