package policy_test

import (
	"fmt"
	"log"

	"github.com/skillpm/skillpm/signing/policy"
)

func Example() {
	rules, err := policy.LoadFiles("testdata/policy.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rules.CheckSource("ghcr.io/acme/skills/notes"))
	fmt.Println(rules.CheckSource("ghcr.io/stranger/notes"))
	fmt.Println(rules.Check(policy.Facts{Source: policy.Local, Capabilities: []string{"scripts", "hooks"}}))
	// Output:
	// <nil>
	// refused by testdata/policy.yaml (allow): no entry matches the source ghcr.io/stranger/notes
	// refused by testdata/policy.yaml (deny.capabilities): it has the capability hooks
}
