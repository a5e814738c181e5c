package eval

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/skill"
)

// DefaultCasesFile is where new cases go, relative to the skill.
const DefaultCasesFile = "evals/trigger-eval.json"

// maxProjectDepth is how far a skill may lie below the project that keeps its cases.
const maxProjectDepth = 5

// ErrNoCases is wrapped by the error for a skill that has none.
var ErrNoCases = errors.New("no trigger cases")

// A Location is a file that may hold a skill's cases.
type Location struct {
	Path string
	// Project is set if nothing in Path ties it to the skill. It is the folder
	// whose skills the file could belong to.
	Project string
}

// FindCases returns the cases of the skill in dir, an absolute path. They are in
// the file that its manifest declares, if declared is not "". Otherwise they are in
// its own evals folder, or in that of a folder above it, up to the project's root,
// and a file that is named for the skill is preferred to one that is not.
//
// Cases are sent to a model and published, so a file outside the project is refused.
func FindCases(dir, name, declared string) (Location, error) {
	folders := foldersUpToProject(dir)
	candidates := []Location{{Path: filepath.Join(dir, filepath.FromSlash(declared))}}
	if declared == "" {
		candidates = usualPlaces(folders, name)
	}
	i := slices.IndexFunc(candidates, func(candidate Location) bool { return exists(candidate.Path) })
	switch {
	case i < 0 && declared != "":
		return Location{}, fault.New("%s has %w: %s names %s, which does not exist", name, ErrNoCases, skill.ManifestFile, declared).
			Hint("create it, or correct the path")
	case i < 0:
		return Location{}, fault.New("%s has %w", name, ErrNoCases).
			Hint("write them in %s, or have a model draft them with `skillpm eval --suggest`", DefaultCasesFile)
	case leadsOutOf(dir, candidates[i].Path) && leadsOutOf(folders[len(folders)-1], candidates[i].Path):
		return Location{}, fault.Refuse("the cases of %s, %s, are outside its project", name, candidates[i].Path).
			Hint("move them into it, or name the file with --eval-set")
	}
	return candidates[i], nil
}

// foldersUpToProject returns dir and the folders above it, as far as its project's root.
func foldersUpToProject(dir string) []string {
	home, _ := os.UserHomeDir()
	folders := []string{dir}
	for len(folders) <= maxProjectDepth && !exists(filepath.Join(dir, ".git")) && !exists(filepath.Join(dir, "skills.yaml")) {
		if dir = filepath.Dir(dir); dir == home {
			break
		}
		folders = append(folders, dir)
	}
	return folders
}

// usualPlaces returns where people keep the cases of the skill in folders[0], the likeliest first.
func usualPlaces(folders []string, name string) []Location {
	var named, shared []Location
	for i, folder := range folders {
		evals := filepath.Join(folder, "evals")
		switch {
		case !exists(evals):
		case i == 0:
			named = caseFiles(evals, "")
		default:
			for _, name := range []string{name, filepath.Base(folders[0])} {
				if filepath.IsLocal(name) {
					named = append(named, caseFiles(filepath.Join(evals, name), "")...)
					named = append(named, Location{Path: filepath.Join(evals, "triggers", name+".json")})
				}
			}
			shared = append(shared, caseFiles(evals, folder)...)
		}
	}
	return append(named, shared...)
}

func caseFiles(dir, project string) []Location {
	var files []Location
	for _, name := range []string{"trigger-eval.json", "trigger-evals.json", "trigger_eval.json", "trigger_evals.json", "eval_queries.json"} {
		files = append(files, Location{filepath.Join(dir, name), project})
	}
	return files
}

// leadsOutOf follows links. One that dangles leads nowhere, and reading it says so.
func leadsOutOf(dir, path string) bool {
	path, err := ospath.Real(path)
	if err != nil {
		return false
	}
	dir, _ = ospath.Real(dir)
	relative, err := filepath.Rel(dir, path)
	return err != nil || !filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
