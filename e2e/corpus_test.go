//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A collection is a published repository or npm package of skills.
type collection struct {
	variable, path string // the folder is $variable/path
	skills         int
	// namesakes is how many share a name with a different skill, so that --all
	// passes over them and they need --as.
	namesakes int
}

func corpus() []collection {
	const data, npm = "SKILLPM_TEST_DATA", "SKILLPM_TEST_NPM_SKILLS"
	return []collection{
		{variable: data, path: "repos/NomaDamas+k-skill", skills: 20},
		{variable: data, path: "repos/anthropics+claude-plugins-official", skills: 30, namesakes: 4},
		{variable: data, path: "repos/eliasstravik+skills", skills: 9},
		{variable: data, path: "repos/getsentry+skills", skills: 24},
		{variable: data, path: "repos/goffity+planner-skills", skills: 1},
		{variable: data, path: "repos/joestump+claude-plugin-sdd", skills: 20},
		{variable: data, path: "repos/mattpocock+skills", skills: 41},
		{variable: data, path: "repos/obra+superpowers", skills: 14},
		{variable: npm, path: "ai-labs-claude-skills-2.0.1", skills: 27},
		{variable: npm, path: "ant-design-x-skill-2.9.0", skills: 12, namesakes: 6},
	}
}

func TestCorpusIsListedWhole(t *testing.T) {
	listed := 0
	for _, c := range corpus() {
		listed += c.skills
	}
	found := len(skillFolders(t, filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "repos"))) +
		len(skillFolders(t, folderFromEnv(t, "SKILLPM_TEST_NPM_SKILLS")))
	if listed != 198 || found != listed {
		t.Errorf("the corpus has %d skills, and the tests list %d; want 198", found, listed)
	}
}

func TestCorpusMakesTheRoundTrip(t *testing.T) {
	registry, repositories := startDockerRegistry(t), t.TempDir()
	git := testenv.ServeGit(t, repositories, true)
	for number, c := range corpus() {
		t.Run(path.Base(c.path), func(t *testing.T) {
			t.Parallel()
			root := filepath.Join(folderFromEnv(t, c.variable), filepath.FromSlash(c.path))
			folders := skillFolders(t, root)
			if len(folders) != c.skills {
				t.Fatalf("it has %d skills, want %d", len(folders), c.skills)
			}
			name := fmt.Sprintf("collection%d", number)
			must(t, os.CopyFS(filepath.Join(repositories, name), os.DirFS(root)))
			testenv.Commit(t, filepath.Join(repositories, name))

			for _, source := range []string{root, git.URL + "/" + name + ".git"} {
				u := newUser(t)
				if namesakes := installEverything(u, source); namesakes != c.namesakes {
					t.Errorf("--all passed over %d skills of %s, want %d", namesakes, source, c.namesakes)
				}
				requireInstalled(t, u.Dir, root, folders)
			}

			u := newUser(t)
			u.run("skillpm", "keygen")
			for round, batch := range withoutNamesakes(folders) {
				clone := publishAndRestore(u.in(t.TempDir()), fmt.Sprintf("%s/%s-%d", registry, name, round), root, batch)
				requireInstalled(t, clone, root, batch, "skillpm.yaml")
			}
		})
	}
}

func TestArchiveFromInfoZIPInstalls(t *testing.T) {
	skills := filepath.Join(folderFromEnv(t, "SKILLPM_TEST_NPM_SKILLS"), "ai-labs-claude-skills-2.0.1", "dist", "skills")
	const name = "docker-containerization" // it has scripts, nested folders and a dot-file
	for _, from := range [][2]string{{skills, name}, {filepath.Join(skills, name), "."}} {
		u := newUser(t, "zip")
		archive := filepath.Join(u.Dir, name+".skill")
		u.in(from[0]).run("zip", "-q", "-r", archive, from[1])
		u.run("skillpm", "install", archive)
		requireSameFiles(t, filepath.Join(u.Dir, ".claude", "skills", name), filepath.Join(skills, name))
	}
}

// skillFolders finds the skills under root without skillpm's help.
func skillFolders(t *testing.T, root string) (folders []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Base(name) == "SKILL.md" {
			folders = append(folders, path.Dir(name))
		}
		return err
	}))
	return folders
}

// installEverything returns how many skills had to be given another name.
func installEverything(u user, source string) int {
	u.t.Helper()
	var plan struct{ Skipped []struct{ Name, Path string } }
	must(u.t, json.Unmarshal([]byte(u.run("skillpm", "install", source, "--all", "--json")), &plan))
	for i, skipped := range plan.Skipped {
		u.run("skillpm", "install", source, "--skill", skipped.Path, "--as", fmt.Sprintf("%s-%d", skipped.Name, i))
	}
	return len(plan.Skipped)
}

// withoutNamesakes splits folders into batches that can each share a namespace.
func withoutNamesakes(folders []string) (batches [][]string) {
	seen := map[string]int{}
	for _, folder := range folders {
		round := seen[path.Base(folder)]
		if seen[path.Base(folder)]++; round == len(batches) {
			batches = append(batches, nil)
		}
		batches[round] = append(batches[round], folder)
	}
	return batches
}

func publishing(namespace, root string, folders ...string) []string {
	args := []string{"publish", "--to", namespace, "--version", "1.0.0", "--skip-evals", "no model here", "--json"}
	for _, folder := range folders {
		args = append(args, filepath.Join(root, filepath.FromSlash(folder)))
	}
	return args
}

// publishAndRestore returns a clone of a project that installed the releases.
func publishAndRestore(u user, namespace, root string, folders []string) string {
	u.t.Helper()
	var published struct{ Skills []struct{ Source string } }
	must(u.t, json.Unmarshal([]byte(u.run("skillpm", publishing(namespace, root, folders...)...)), &published))
	install := []string{"install"}
	for _, release := range published.Skills {
		install = append(install, release.Source)
	}
	u.run("git", "init", "--quiet")
	u.run("skillpm", install...)
	return restoreInClone(u)
}

// requireInstalled requires that a project holds exactly these skills of root,
// each with its source's bytes. A skill's evals stay with its author, and added
// names the files that publishing gives it.
func requireInstalled(t *testing.T, project, root string, folders []string, added ...string) {
	t.Helper()
	skills := filepath.Join(project, ".claude", "skills")
	entries, err := os.ReadDir(skills)
	must(t, err)
	if len(entries) != len(folders) {
		t.Errorf("%d skills are installed, want %d", len(entries), len(folders))
	}
	var installed []map[string]string
	for _, entry := range entries {
		files := testenv.Contents(t, filepath.Join(skills, entry.Name()))
		for _, name := range added {
			if files[name] == "" {
				t.Errorf("%s has no %s", entry.Name(), name)
			}
			delete(files, name)
		}
		installed = append(installed, files)
	}
	for _, folder := range folders {
		want := testenv.Contents(t, filepath.Join(root, filepath.FromSlash(folder)))
		maps.DeleteFunc(want, func(name, _ string) bool { return strings.HasPrefix(name, "evals/") })
		if !slices.ContainsFunc(installed, func(files map[string]string) bool { return maps.Equal(files, want) }) {
			t.Errorf("no installed skill has the bytes of %s", folder)
		}
	}
}
