package resolve_test

import (
	"context"
	"fmt"
	"log"

	"github.com/skillpm/skillpm/pkgmgr/resolve"
)

// The newest notes needs a glossary that review cannot use, so it gives way.
func ExampleResolve() {
	registry := newCatalog(
		"notes@1.2.0 glossary@^1.0",
		"notes@1.3.0 glossary@^2.0",
		"review@1.0.0 glossary@^1.0",
		"glossary@1.0.3",
		"glossary@2.0.0",
	)
	choices, err := resolve.Resolve(context.Background(), registry, resolve.Request{Roots: []resolve.Root{
		{Requirement: resolve.Requirement{Name: "notes", Source: "notes"}},
		{Requirement: resolve.Requirement{Name: "review", Source: "review"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(choices["notes"].Version, choices["glossary"].Version)
	// Output: 1.2.0 1.0.3
}
