package pkgmgr_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/config"
)

func Example() {
	project, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(project)
	manager := &pkgmgr.Manager{
		Dir:    project,
		Config: config.Config{Dir: filepath.Join(project, "config")},
		Cache:  &cache.Cache{Dir: filepath.Join(project, "cache")},
	}
	glossary, _ := filepath.Abs("../testdata/skills/glossary")

	plan, err := manager.Install(context.Background(), pkgmgr.InstallOptions{Sources: []string{glossary}})
	if err != nil {
		log.Print(err)
		return
	}
	defer plan.Close()
	for _, change := range plan.Changes {
		fmt.Println(change.Action, change.Name)
	}
	fmt.Println(plan.Apply(), plan.Applied)
	// Output:
	// added glossary
	// <nil> true
}
