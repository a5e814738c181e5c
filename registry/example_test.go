package registry_test

import (
	"fmt"
	"log"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/registry"
)

func ExampleNewArtifact() {
	archive := []byte("the bytes of the .skill file")
	artifact, err := registry.NewArtifact(registry.Release{
		Name:          "notes",
		Version:       "1.2.0",
		Config:        []byte(`{"name":"notes","version":"1.2.0"}`),
		ArchiveDigest: digest.FromBytes(archive),
		ArchiveSize:   int64(len(archive)),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(artifact.Layer.MediaType)
	fmt.Println(artifact.Layer.Annotations["org.opencontainers.image.title"])

	// A small config rides in the manifest, so resolving needs no second request.
	config, embedded := registry.Inline(artifact.Config)
	fmt.Println(string(config), embedded)
	// Output:
	// application/vnd.skillpm.skill.content.v1+zip
	// notes-1.2.0.skill
	// {"name":"notes","version":"1.2.0"} true
}
