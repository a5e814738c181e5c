package signing_test

import (
	"context"
	"fmt"
	"log"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/signing"
)

func Example() {
	ctx := context.Background()
	key, err := signing.GenerateKey()
	if err != nil {
		log.Fatal(err)
	}
	subjects := signing.Subjects{Archive: digest.FromString("the bytes of notes-1.2.0.skill").String()}
	bundle, err := key.Sign(ctx, subjects, signing.Release{Name: "notes", Version: "1.2.0", ContentHash: "h1:…"})
	if err != nil {
		log.Fatal(err)
	}

	// The bundle carries its public key, so a Verifier needs nothing more.
	var verifier signing.Verifier
	statement, err := verifier.Verify(ctx, bundle, subjects.Archive)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(statement.Kind, statement.Signer == key.Public().Signer())

	packed := signing.Package{Name: "notes", Version: "1.2.0", ContentHash: "h1:…", Subjects: subjects}
	fmt.Println(statement.CheckRelease(signing.Package{Name: "notes", Version: "2.0.0"}, packed))
	// Output:
	// release true
	// the requested version is "2.0.0", but the signed one is "1.2.0"
}
