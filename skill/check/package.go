package check

import (
	"cmp"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/claudeai"
)

// checkPackage applies the rules that need the whole package: those of install, and those of claude.ai.
func (in *inspection) checkPackage() error {
	p, err := skill.Inspect(in.tree)
	if err != nil {
		// An error found already may be this one, and has the better remedy.
		if Err(in.findings) == nil {
			in.report(rule{"invalid-package", Error, cmp.Or(fault.HintOf(err), "correct it; no one could install it as it is")}, "", 0, "%v", err)
		}
		return nil
	}
	reported := []string{"no-skill", "name", "name-mismatch", "yaml", "no-description", "description-length", "compatibility-length"}
	for _, violation := range claudeai.Check(p, p.Name) {
		r := rule{"claude-ai", Warning, violation.Remedy}
		if violation.Converted {
			r.severity = Note
		}
		if !slices.Contains(reported, violation.Code) {
			in.report(r, violation.File, violation.Line, "%s", violation.Cause)
		}
	}
	return nil
}
