package token_test

import (
	"fmt"
	"log"
	"os"

	"github.com/skillpm/skillpm/registry/server/token"
)

func Example() {
	dataDir, err := os.MkdirTemp("", "registry")
	if err != nil {
		log.Fatal(err)
	}
	file := token.In(dataDir)
	secret, err := file.Create(token.Grant{Name: "ci", Push: []string{"acme/*"}})
	if err != nil {
		log.Fatal(err)
	}
	tokens, err := file.Load()
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dataDir)

	grant, _ := tokens.BySecret(secret)
	fmt.Println(grant.Name, grant.CanPush("acme/notes"), grant.CanPull("other/notes"))
	// Output: ci true false
}
