package policy

import (
	"errors"
	"os"
	"testing"

	"gopkg.in/yaml.v3"
)

// A file that has an allow list is never taken to allow any source.
func FuzzParsePolicy(f *testing.F) {
	f.Add("allow:\n  - source: ghcr.io/acme/**\n    signers: [{issuer: https://issuer.example, identity: a@*}]\n    evals: passed\n")
	f.Add("allow: []\ndeny: {capabilities: [hooks]}\n")
	f.Add("<<: {allow: [&a {source: local}, *a]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseLayer("policy.yaml", []byte(text), func(string) ([]byte, error) {
			return nil, errors.New("there are no key files")
		})
		var keys map[string]yaml.Node
		if err != nil || yaml.Unmarshal([]byte(text), &keys) != nil {
			return
		}
		if _, restricts := keys["allow"]; restricts && parsed.allowsAny {
			t.Error("the allow list was dropped")
		}
	})
}

// Removing every signer from a file that can be read leaves one with none.
func FuzzTrustFile(f *testing.F) {
	const signer = "{source: '**', issuer: https://issuer.example, identity: a}"
	f.Add("# Mine.\nsigners:\n  - " + signer + "\n")
	f.Add("signers: [&a " + signer + ", *a]\n")
	f.Add("<<: {signers: [" + signer + "]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := TrustFileIn(t.TempDir())
		if err := os.WriteFile(string(file), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := file.Remove(func(TrustedSigner) bool { return true }); err != nil {
			return
		}
		if left, err := file.List(); err != nil || len(left) > 0 {
			t.Errorf("got %v, %v", left, err)
		}
	})
}
