package vet_test

import (
	"fmt"

	"github.com/skillpm/skillpm/registry/vet"
)

func ExampleLocate() {
	declared := map[string]string{"glossary": "^1.0", "vendor.example/shared/style": "~2.1"}
	for _, promoted := range []bool{false, true} {
		for _, dependency := range vet.Locate("ghcr.io/acme/skills/notes", declared, promoted) {
			fmt.Println(promoted, dependency.Repository, dependency.Range)
		}
	}
	// Output:
	// false ghcr.io/acme/skills/glossary ^1.0
	// false vendor.example/shared/style ~2.1
	// true ghcr.io/acme/skills/glossary ^1.0
	// true ghcr.io/acme/skills/style ~2.1
}
