package pkgmgr

import (
	"path/filepath"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// Doctor examines all that Claude Code loads in the working folder's project,
// the personal scope included. In the home folder there is only that scope.
func (m *Manager) Doctor() (*doctor.Report, error) {
	personal, err := scope.Locate(scope.Choice{Kind: scope.Personal}, m.Dir, m.Config.Dir)
	if err != nil {
		return nil, err
	}
	places := doctor.Places{Home: personal.Home, Personal: filepath.Clean(personal.Claude())}
	if project, err := scope.Locate(scope.Choice{}, m.Dir, m.Config.Dir); err == nil {
		places.Project = project.Root
	} else if fault.KindOf(err) != fault.Misused {
		return nil, err
	}
	return doctor.Examine(places), nil
}
