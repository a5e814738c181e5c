package identity_test

import (
	"fmt"

	"github.com/skillpm/skillpm/signing/identity"
)

func ExampleSigner_Same() {
	run := func(workflow string) identity.Signer {
		return identity.Signer{
			Issuer:   "https://token.actions.githubusercontent.com",
			Identity: "https://github.com/acme/skills/.github/workflows/" + workflow,
		}
	}
	pinned := run("release.yml@refs/tags/v1.0.0").Pinned()
	fmt.Println(pinned.Identity)
	fmt.Println(pinned.Same(run("release.yml@refs/tags/v1.1.0")))
	fmt.Println(pinned.Same(run("test.yml@refs/tags/v1.1.0")))
	// Output:
	// https://github.com/acme/skills/.github/workflows/release.yml
	// true
	// false
}
