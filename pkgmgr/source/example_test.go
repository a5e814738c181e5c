package source_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/skillpm/skillpm/pkgmgr/source"
)

func ExampleParse() {
	for _, text := range []string{"acme/tools/skills/review#main", "notes@^1.2", "https://example.com"} {
		spec, _ := source.Parse(text, source.Context{Registry: "ghcr.io/acme/skills"})
		fmt.Println(spec.Kind, spec.Subject())
	}
	// Output:
	// git github.com/acme/tools/skills/review
	// oci ghcr.io/acme/skills/notes
	// index example.com
}

func ExampleFetcher() {
	ctx, fetcher := context.Background(), &source.Fetcher{}
	defer fetcher.Close()
	dir, _ := filepath.Abs("../../testdata/skills/glossary")
	from, err := fetcher.Open(ctx, source.Spec{Kind: source.Folder, Location: dir})
	if err != nil {
		log.Print(err)
		return
	}
	listed, _ := from.Skills(ctx, "")
	fetched, _ := from.Fetch(ctx, listed[0].Path)
	fmt.Println(listed[0].Name, fetched.Tree.Has("SKILL.md"))
	// Output: glossary true
}
