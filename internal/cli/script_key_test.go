package cli

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/signing"
)

func init() {
	// Decrypting what keygen writes takes a quarter of a second, by design.
	scriptCommand("key PREFIX", func(ts *testscript.TestScript, args []string) {
		key, err := signing.GenerateKey()
		ts.Check(err)
		private, err := key.PlainPEM()
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[0]+".key"), private, 0o600))
		ts.Check(os.WriteFile(ts.MkAbs(args[0]+".pub"), []byte(key.Public().PEM()), 0o600))
	})
}
