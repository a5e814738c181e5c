package servertest_test

import (
	"fmt"
	"log"

	"github.com/skillpm/skillpm/registry/server/servertest"
)

func ExampleSkill_Pack() {
	release, err := servertest.Skill{Repository: "acme/notes", Files: map[string]string{"run.sh": "#!/bin/sh\n"}}.Pack()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Summary.Name, release.Summary.Version, release.Summary.Capabilities)
	// Output: notes 1.0.0 [scripts]
}
