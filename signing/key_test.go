package signing

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// unset removes variables until the test ends.
func unset(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "")
		must(0, os.Unsetenv(name))
	}
}

func TestAKeyComesFromTheFlagThenTheEnvironmentThenTheDefault(t *testing.T) {
	unset(t, KeyVariable, PasswordVariable)
	dir := t.TempDir()
	if _, err := FindKey("", dir, nil); !errors.Is(err, ErrNoKey) {
		t.Fatalf("with no key: %v", err)
	}
	save := func(path string) *PrivateKey {
		key := must(GenerateKey())
		must(0, os.WriteFile(path, must(key.PlainPEM()), 0o600))
		return key
	}
	flagPath, variablePath := filepath.Join(dir, "flag"), filepath.Join(dir, "variable")
	byDefault, byFlag, byVariable := save(DefaultKeyFiles(dir).Private), save(flagPath), save(variablePath)
	text := string(must(byVariable.PlainPEM()))
	for _, test := range []struct {
		flag, variable string
		want           *PrivateKey
	}{
		{"", "", byDefault},
		{"", variablePath, byVariable},
		{"", text, byVariable},
		{"", strings.ReplaceAll(text, "\n", `\n`), byVariable},
		{flagPath, text, byFlag},
	} {
		t.Setenv(KeyVariable, test.variable)
		if got := must(FindKey(test.flag, dir, nil)); got.public.Signer() != test.want.public.Signer() {
			t.Errorf("flag %q and variable %.20q chose the wrong key", test.flag, test.variable)
		}
	}

	secret := strings.Split(text, "\n")[1]
	t.Setenv(KeyVariable, secret)
	for _, flag := range []string{"", text} {
		if _, err := FindKey(flag, dir, nil); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("a misplaced key gives %v", err)
		}
	}
}

func TestAnEncryptedKeyNeedsItsPassword(t *testing.T) {
	unset(t, PasswordVariable)
	files := KeyFilesAt(filepath.Join(t.TempDir(), "new", "acme"))
	public := must(files.Create([]byte("열려라")))
	if mode := must(os.Stat(files.Private)).Mode(); runtime.GOOS != "windows" && mode.Perm() != 0o600 {
		t.Errorf("the private key has mode %v", mode)
	}
	_, err := LoadKey(files.Public, nil)
	wantError(t, err, "is a public key")
	_, err = LoadKey(files.Private, nil)
	wantError(t, err, PasswordVariable)

	typed := must(LoadKey(files.Private, func(string) ([]byte, error) { return []byte("열려라"), nil }))
	t.Setenv(PasswordVariable, "열려라")
	given := must(LoadKey(files.Private, nil))
	if typed.public.PEM() != public.PEM() || given.public.PEM() != string(must(os.ReadFile(files.Public))) {
		t.Error("the loaded key is not the one that was made")
	}
}

func TestHalfAPairIsNotLeftBehind(t *testing.T) {
	files := KeyFilesAt(filepath.Join(t.TempDir(), "acme"))
	must(0, os.WriteFile(files.Public, []byte("mine"), 0o644))
	_, err := files.Create(nil)
	wantError(t, err, "never overwritten")
	if _, err := os.Stat(files.Private); err == nil || string(must(os.ReadFile(files.Public))) != "mine" {
		t.Error("the folder changed")
	}
}

func TestKeylessSaysAtOnceWhatItLacks(t *testing.T) {
	unset(t, TokenVariable, githubURLVariable, githubTokenVariable, "GITHUB_ACTIONS")
	refused := func(sigstore *Sigstore, text string) {
		t.Helper()
		_, err := NewKeyless(sigstore, nil)
		wantError(t, err, text)
	}
	refused(&Sigstore{}, "no identity")
	t.Setenv("GITHUB_ACTIONS", "true")
	refused(&Sigstore{}, "id-token: write")
	t.Setenv(TokenVariable, "/run/token")
	refused(&Sigstore{}, "not to a path")
	t.Setenv(TokenVariable, "a.b.c")
	refused(&Sigstore{Offline: true}, "needs the network")
	// Going on would put a private service's signature in the public log.
	refused(&Sigstore{TrustedRoot: "root.json"}, "needs both")
}
