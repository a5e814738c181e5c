//go:build e2e

package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill"
)

// peerSkills meets each way in which the other installers alter what they copy.
func peerSkills() map[string]string {
	return map[string]string{
		"skills/notes/SKILL.md":          "---\nname: notes\n# A comment.\ndescription: \"Takes notes.\"\nversion: 1.10\nmetadata:\n  team: docs\n---\n\nBe brief.",
		"skills/notes/scripts/run.sh":    "#!/bin/sh\necho run\n",
		"skills/data/SKILL.md":           "---\r\nname: data\r\ndescription: Reads data.\r\n---\r\nRead it.\r\n",
		"skills/data/metadata.json":      "{}\n",
		"skills/data/evals/cases.json":   "[]\n",
		"skills/minutes/SKILL.md":        "---\nname: 회의록\ndescription: 회의록을 씁니다.\n---\n",
		"skills/minutes/references/a.md": "양식\n",
	}
}

func newPeerUser(t *testing.T, programs ...string) user {
	t.Helper()
	return newUser(t, programs...).with("DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0")
}

// restoreInClone commits the named files, and restores them in a clone with an
// empty cache. It returns the clone.
func restoreInClone(u user, files ...string) string {
	u.t.Helper()
	clone := filepath.Join(u.t.TempDir(), "clone")
	u.run("git", append([]string{"add", "skills.yaml", "skills.lock"}, files...)...)
	u.run("git", "commit", "--quiet", "--message", "Use skills")
	u.run("git", "clone", "--quiet", ".", clone)
	u.run("skillpm", "cache", "clean")
	u.in(clone).run("skillpm", "install", "--locked")
	u.in(clone).run("skillpm", "verify")
	return clone
}

func requireSameFiles(t *testing.T, got, want string) {
	t.Helper()
	if a, b := testenv.Contents(t, got), testenv.Contents(t, want); len(b) == 0 || !maps.Equal(a, b) {
		t.Errorf("%s has %v\n%s has %v", got, a, want, b)
	}
}

func TestImportFromTheSkillsCLI(t *testing.T) {
	repositories := t.TempDir()
	upstream := filepath.Join(repositories, "skills")
	testenv.WriteFiles(t, upstream, peerSkills())
	installed := testenv.Commit(t, upstream)
	u := newPeerUser(t, "skills", "node")
	u.run("git", "config", "--global", "url."+testenv.ServeGit(t, repositories, true).URL+"/.insteadOf", "https://github.com/acme/")
	u.run("git", "init", "--quiet")
	u.run("skills", "add", "acme/skills", "--skill", "*", "--agent", "claude-code", "--agent", "codex", "--yes")
	u.run("skills", "add", "acme/skills", "--skill", "notes", "--agent", "claude-code", "--agent", "codex", "--yes", "--global")

	// More changes than come in one request.
	for version := range 12 {
		testenv.WriteFiles(t, upstream, map[string]string{"skills/notes/scripts/run.sh": strings.Repeat("# newer\n", version+1)})
		testenv.Commit(t, upstream)
	}
	theirs := testenv.Snapshot(t, filepath.Join(u.Dir, ".agents", "skills", "notes"))
	u.run("skillpm", "import")
	u.run("skillpm", "verify")
	if after := testenv.Snapshot(t, filepath.Join(u.Dir, ".agents", "skills", "notes")); !maps.Equal(theirs, after) {
		t.Errorf("notes was %v, and is %v", theirs, after)
	}
	_, err := os.Readlink(filepath.Join(u.Dir, ".claude", "skills", "notes"))
	must(t, err)

	clone := restoreInClone(u)
	requireSameFiles(t, filepath.Join(clone, ".claude", "skills"), filepath.Join(u.Dir, ".agents", "skills"))
	requireSameFiles(t, filepath.Join(clone, ".agents", "skills"), filepath.Join(u.Dir, ".agents", "skills"))

	if output := u.run("skillpm", "import", "-g"); !strings.Contains(output, "Adopted 1 skill") {
		t.Errorf("import -g printed %q", output)
	}
	for _, dir := range []string{u.Dir, filepath.Join(u.Home, ".config", "skillpm")} {
		lock, err := os.ReadFile(filepath.Join(dir, "skills.lock"))
		must(t, err)
		if strings.Count(string(lock), installed) != 1 {
			t.Errorf("only notes should be pinned at %s:\n%s", installed, lock)
		}
	}
}

func TestImportFromGHSkill(t *testing.T) {
	u := newPeerUser(t, "gh")
	testenv.WriteFiles(t, u.Dir, peerSkills())
	testenv.WriteFiles(t, u.Dir, map[string]string{
		"skills/block/SKILL.md": "---\nname: block\nallowed-tools: [Read]\ndescription: |\n  회의록을\n  씁니다.\n---\n",
		"skills/bom/SKILL.md":   "\ufeff---\nname: bom\ndescription: Starts with a mark.\n---\nBody\n",
	})
	must(t, os.RemoveAll(filepath.Join(u.Dir, "skills", "minutes"))) // gh passes over a Korean name
	u.run("git", "init", "--quiet")
	u.run("gh", "skill", "install", ".", "--from-local", "--all", "--agent", "claude-code")

	u.run("skillpm", "import")
	u.run("skillpm", "verify")
	clone := restoreInClone(u, "skills")
	requireSameFiles(t, filepath.Join(clone, ".claude", "skills"), filepath.Join(u.Dir, ".claude", "skills"))
	requireSameFiles(t, filepath.Join(clone, ".claude", "skills", "notes"), filepath.Join(u.Dir, "skills", "notes"))
}

func TestImportFromSitesAndDownloads(t *testing.T) {
	document := func(name string) string { return "---\nname: " + name + "\ndescription: Is on a site.\n---\n" }
	files := t.TempDir()
	testenv.WriteFiles(t, files, map[string]string{
		".well-known/agent-skills/newer/SKILL.md": document("newer"),
		".well-known/agent-skills/index.json": `{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": [
			{"name": "newer", "description": "d", "type": "skill-md", "url": "newer/SKILL.md", "digest": "sha256:` + skill.Sum([]byte(document("newer"))) + `"}]}`,
		"docs/.well-known/skills/older/SKILL.md": document("older"),
		"docs/.well-known/skills/older/guide.md": "Guide.\n",
		"docs/.well-known/skills/index.json":     `{"skills": [{"name": "older", "description": "d", "files": ["SKILL.md", "guide.md"]}]}`,
		"files/fetched/SKILL.md":                 document("fetched"),
	})
	site := httptest.NewServer(http.FileServer(http.Dir(files)))
	defer site.Close()
	u := newPeerUser(t, "skills", "node")
	u.run("git", "init", "--quiet")
	for _, address := range []string{site.URL, site.URL + "/docs"} {
		u.run("skills", "add", address, "--skill", "*", "--agent", "claude-code", "--yes")
		u.run("skills", "add", address, "--skill", "*", "--agent", "claude-code", "--yes", "--global")
	}
	plain := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(files, "files")))) // with no index
	defer plain.Close()
	download := plain.URL + "/fetched/SKILL.md"
	u.run("skills", "add", download, "--agent", "claude-code", "--yes")

	if output := u.run("skillpm", "import", "--json"); strings.Count(output, `"match": "identical"`) != 2 {
		t.Errorf("import printed %s", output)
	}
	// `skills add` notes no download in its lock, so only the user knows its source.
	if output := u.run("skillpm", "install", download); !strings.Contains(output, "Adopted 1 skill") {
		t.Errorf("install printed %q", output)
	}
	requireSameFiles(t, filepath.Join(restoreInClone(u), ".claude", "skills", "older"), filepath.Join(files, "docs", ".well-known", "skills", "older"))
	if output := u.run("skillpm", "import", "-g"); !strings.Contains(output, "Adopted 2 skills") {
		t.Errorf("import -g printed %q", output)
	}
}
