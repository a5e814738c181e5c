package cache_test

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/skillpm/skillpm/pkgmgr/cache"
)

func ExampleCache_Blob() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	store := &cache.Cache{Dir: dir}
	const digest = "sha256:2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	fetch := func() (io.ReadCloser, error) {
		fmt.Println("fetching")
		return io.NopCloser(strings.NewReader("hello")), nil
	}

	path, _ := store.Blob("example.com", digest, 100, fetch)
	_, _ = store.Blob("example.com", digest, 100, fetch)
	fmt.Println("damaging")
	_ = os.WriteFile(path, []byte("jello"), 0o600)
	_, _ = store.Blob("example.com", digest, 100, fetch)
	// Output:
	// fetching
	// damaging
	// fetching
}
