package txn_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/pkgmgr/txn"
)

func Example() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	t, err := txn.Begin(context.Background(), txn.Options{
		State:  filepath.Join(dir, "state"),
		Locate: func(name string) (string, error) { return filepath.Join(dir, name), nil },
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer t.Close()
	_ = t.AddFile(txn.Change{Name: "a"}, []byte("new"), txn.Derived)
	_ = t.AddFile(txn.Change{Name: "b"}, []byte("new"), txn.Derived)

	// Someone makes b meanwhile, so neither file is written.
	_ = os.WriteFile(filepath.Join(dir, "b"), []byte("mine"), 0o666)
	fmt.Println("committed:", t.Commit() == nil)
	a, _ := os.ReadFile(filepath.Join(dir, "a"))
	b, _ := os.ReadFile(filepath.Join(dir, "b"))
	fmt.Printf("a: %q, b: %q\n", a, b)
	// Output:
	// committed: false
	// a: "", b: "mine"
}
