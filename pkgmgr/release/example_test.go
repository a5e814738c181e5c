package release_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
)

func ExampleReader() {
	dir, err := os.MkdirTemp("", "cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	reader := &release.Reader{
		Registry: registry.NewClient(nil),
		Cache:    &cache.Cache{Dir: dir},
		Offline:  true,
		Policy:   &policy.Policy{},
		Judge:    vet.Judge{Verifier: &signing.Verifier{}, Trust: &policy.Trust{}},
	}
	_, err = reader.Describe(context.Background(), "registry.example/acme/notes", "1.2.0")
	fmt.Println(err, errors.Is(err, release.ErrNotCached))
	// Output: registry.example/acme/notes:1.2.0 is not in the cache true
}
