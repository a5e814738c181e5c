//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/skillpm/skillpm/skill/audit"
)

func TestAuditIsQuietOnRealSkills(t *testing.T) {
	u := newUser(t)
	for dir, want := range map[string]struct{ skills, warnings int }{
		filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "repos"): {159, 1},
		folderFromEnv(t, "SKILLPM_TEST_NPM_SKILLS"):                   {39, 0},
	} {
		var result struct {
			Skills   []audit.Report
			Warnings int
		}
		must(t, json.Unmarshal([]byte(u.run("skillpm", "audit", dir, "--json")), &result))
		if len(result.Skills) != want.skills || result.Warnings != want.warnings {
			t.Errorf("%s: got %d skills and %d warnings, want %+v", dir, len(result.Skills), result.Warnings, want)
		}
	}
}
