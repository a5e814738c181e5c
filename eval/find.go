package eval

import (
	"os"
	"path/filepath"
)

// DefaultCasesFile is where new cases go, relative to the skill.
const DefaultCasesFile = "evals/trigger-eval.json"

// maxProjectDepth is how far a skill may lie below the project that keeps its cases.
const maxProjectDepth = 5

// A Location is a file that may hold a skill's cases.
type Location struct {
	Path string
	// Project is set if nothing in Path ties it to the skill. It is the folder
	// whose skills the file could belong to.
	Project string
}

// FindCases looks for the cases of the skill in dir, an absolute path: in its own
// evals folder, then in that of each folder above it, up to the project's root. A
// file that is named for the skill is preferred to one that is not.
func FindCases(dir, name string) (Location, bool) {
	named := caseFiles(filepath.Join(dir, "evals"))
	var shared []Location
	home, _ := os.UserHomeDir()
	for project, depth := dir, 0; depth < maxProjectDepth && !isProjectRoot(project); depth++ {
		if project = filepath.Dir(project); project == home {
			break
		}
		evals := filepath.Join(project, "evals")
		for _, name := range []string{name, filepath.Base(dir)} {
			if filepath.IsLocal(name) {
				named = append(named, caseFiles(filepath.Join(evals, name))...)
				named = append(named, Location{Path: filepath.Join(evals, "triggers", name+".json")})
			}
		}
		for _, file := range caseFiles(evals) {
			shared = append(shared, Location{Path: file.Path, Project: project})
		}
	}
	for _, candidate := range append(named, shared...) {
		if exists(candidate.Path) {
			return candidate, true
		}
	}
	return Location{}, false
}

func caseFiles(dir string) []Location {
	var files []Location
	for _, name := range []string{"trigger-eval.json", "trigger-evals.json", "trigger_eval.json", "trigger_evals.json", "eval_queries.json"} {
		files = append(files, Location{Path: filepath.Join(dir, name)})
	}
	return files
}

func isProjectRoot(dir string) bool {
	return exists(filepath.Join(dir, ".git")) || exists(filepath.Join(dir, "skills.yaml"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
