package lockfile_test

import (
	"fmt"
	"log"

	"github.com/skillpm/skillpm/lockfile"
)

func ExampleWants() {
	wants, err := lockfile.ParseWants("skills.yaml", []byte(`skills:
  glossary: glossary@^1.0   # the docs team owns this
  review: ./skills/review
`))
	if err != nil {
		log.Fatal(err)
	}
	wants.Set("glossary", lockfile.Want{Source: "glossary@^2.0"})
	wants.Set("pdf", lockfile.Want{Source: "acme/documents#main", Path: "skills/pdf"})
	text, err := wants.Marshal()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// skills:
	//   glossary: glossary@^2.0   # the docs team owns this
	//   pdf: {source: acme/documents#main, path: skills/pdf}
	//   review: ./skills/review
}
