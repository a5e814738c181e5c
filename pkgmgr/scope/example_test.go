package scope_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/pkgmgr/scope"
)

func ExampleScope_Path() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "skills.yaml"), nil, 0o666)
	project, err := scope.Locate(scope.Choice{}, dir, "")
	if err != nil {
		log.Print(err)
		return
	}
	layout, _ := project.Layout([]string{"claude-code", "codex", "cursor"})
	fmt.Println(layout.SkillFolders)
	_, err = project.Path(".git/hooks/pre-commit")
	fmt.Println(err)
	// Output:
	// [.claude/skills .agents/skills]
	// .git/hooks/pre-commit is not a place where skillpm installs
}
