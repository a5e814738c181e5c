package identity

import (
	"crypto/ed25519"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestANewRefIsNotANewSigner(t *testing.T) {
	const workflow = "https://github.com/acme/skills/.github/workflows/release.yml"
	for _, test := range []struct {
		a, b string
		same bool
	}{
		{workflow + "@refs/tags/v1.0.0", workflow + "@refs/tags/notes@2.0.0", true},
		{workflow + "@refs/heads/main", workflow, true},
		{workflow + "@" + strings.Repeat("a1", 20), workflow, true},
		{workflow + "@refs/heads/main", strings.Replace(workflow, "release", "test", 1) + "@refs/heads/main", false},
		{"https://id.example/@ada", "https://id.example/@bob", false},
		{"ci@acme.com", "ci@other.com", false},
	} {
		a, b := Signer{Issuer: "https://issuer", Identity: test.a}, Signer{Issuer: "https://issuer", Identity: test.b}
		if a.Same(b) != test.same || a.Same(Signer{Issuer: "https://other", Identity: test.a}) {
			t.Errorf("%s and %s: same is not %t, or the issuer is ignored", test.a, test.b, test.same)
		}
	}
}

func TestAKeyIsReadAsPeopleSaveIt(t *testing.T) {
	key, err := NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	text := key.PEM()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{
		text, wide, "\ufeff" + text, strings.TrimSpace(text), "Acme's key\n" + text,
		"-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n" + text,
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", " \n\n    "),
	} {
		if got, err := ParsePublicKey([]byte(saved)); err != nil || got.Signer() != key.Signer() {
			t.Errorf("%q: %v", saved, err)
		}
	}
	for saved, want := range map[string]string{
		"":          "not a key in PEM form",
		text + text: "more than one",
		strings.ReplaceAll(text, "PUBLIC", "PRIVATE"):         "private key",
		strings.ReplaceAll(text, "PUBLIC KEY", "CERTIFICATE"): "not a public key",
		strings.Replace(text, "MCow", "AAAA", 1):              "damaged",
	} {
		if _, err := ParsePublicKey([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
}
