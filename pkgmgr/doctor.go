package pkgmgr

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/doctor"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/skill/check"
)

// Doctor examines all that Claude Code loads in the working folder's project,
// the personal scope included. In the home folder there is only that scope.
func (m *Manager) Doctor() (*doctor.Report, error) {
	personal, err := scope.Locate(scope.Choice{Kind: scope.Personal}, m.Dir, m.Config.Dir)
	if err != nil {
		return nil, err
	}
	places := doctor.Places{Home: personal.Home, Personal: filepath.Clean(personal.Claude())}
	missing := notInstalled(personal)
	if project, err := scope.Locate(scope.Choice{}, m.Dir, m.Config.Dir); err == nil {
		places.Project, missing = project.Root, append(notInstalled(project), missing...)
	} else if fault.KindOf(err) != fault.Misused {
		return nil, err
	}
	report := doctor.Examine(places)
	report.Findings = slices.Insert(report.Findings, 0, missing...)
	return report, nil
}

// notInstalled reports the skills that a scope's lock has and its disk has not,
// as in a fresh clone. A lock that cannot be read is for the other commands to report.
func notInstalled(s *scope.Scope) []check.Finding {
	file, _ := s.Follow(lockfile.LockName)
	data, _ := yamlfile.Read(file)
	lock, err := lockfile.ParseLock("", data)
	if err != nil {
		return nil
	}
	folders := []string{s.Claude("skills"), s.Claude(scope.Packages)}
	for _, agent := range scope.Agents() { // the scope may not be for Claude Code
		folders = append(folders, s.SkillFolder(agent))
	}
	names := slices.Sorted(maps.Keys(lock.Skills))
	for _, folder := range folders {
		dir, err := s.Follow(folder)
		names = slices.DeleteFunc(names, func(name string) bool { return err != nil || IsPackage(filepath.Join(dir, name)) })
	}
	if len(names) == 0 {
		return nil
	}
	return []check.Finding{{
		Rule: "not-installed", Severity: check.Error,
		Cause: lockfile.LockName + " has skills that are not installed: " + someOf(names), Remedy: "run `skillpm install" + s.Flag() + "`",
	}}
}
