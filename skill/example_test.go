package skill_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/skillpm/skillpm/skill"
)

// A skill is packed, opened again and inspected. CollectDir gives the tree of a
// skill on disk.
func Example() {
	tree := new(skill.Tree).
		With("SKILL.md", []byte("---\nname: notes\ndescription: Takes notes.\n---\nRun format.sh.\n")).
		With("format.sh", []byte("#!/bin/sh\nfmt\n"))
	var packed bytes.Buffer
	if err := skill.WriteArchive(&packed, "notes", tree); err != nil {
		log.Fatal(err)
	}

	archive, err := skill.ReadArchive(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		log.Fatal(err)
	}
	if tree, err = archive.Tree(); err != nil {
		log.Fatal(err)
	}
	found, err := skill.Inspect(tree)
	if err != nil {
		log.Fatal(err)
	}
	defer archive.Close()
	fmt.Println(found.Name, found.Capabilities, found.Content)
	// Output: notes [scripts] h1:mTRlPUP/4WMLxKiTvNZ1tzw6s9FvlZFVYahfiXllu+s=
}
