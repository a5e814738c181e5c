package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/signing"
)

func keygenCommand() *command {
	return &command{
		name:    "keygen",
		summary: "Make a key pair to sign releases with",
		details: `Without --out the pair goes in your configuration folder, where publish finds it.
cosign reads both files. An existing file is never overwritten.

The password is $SKILLPM_KEY_PASSWORD if that is set. Otherwise a terminal asks
for one, and off a terminal the key has none.`,
		json: "{private_key, public_key, fingerprint, has_password}",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Aliases: []string{"o"}, Usage: "write `PREFIX`.key and PREFIX.pub"},
		},
		examples: []example{
			{"skillpm keygen", "Make your default key"},
			{"skillpm keygen --out acme-release", "Make a pair for CI; the .key file goes in $SKILLPM_KEY"},
		},
		run: runKeygen,
	}
}

func runKeygen(s *session) error {
	files, err := s.keyFiles()
	if err != nil {
		return err
	}
	if err := files.CheckFree(); err != nil {
		return err
	}
	password, err := s.newPassword()
	if err != nil {
		return err
	}
	public, err := files.Create([]byte(password))
	if err != nil {
		return err
	}
	if password == "" {
		s.warn("the key has no password, so whoever reads its file can sign as you")
	}
	result := struct {
		signing.KeyFiles
		Fingerprint string `json:"fingerprint"`
		HasPassword bool   `json:"has_password"`
	}{files, public.Signer().Key, password != ""}
	return s.emit(result, func() {
		s.out.Printf("Private key  %s  (keep it secret)\n", files.Private)
		s.out.Printf("Public key   %s  (share it)\n", files.Public)
		s.out.Printf("Fingerprint  %s\n", result.Fingerprint)
	})
}

func (s *session) keyFiles() (signing.KeyFiles, error) {
	if !s.flags.IsSet("out") {
		dir, err := config.Dir()
		return signing.DefaultKeyFiles(dir), err
	}
	prefix := strings.TrimSuffix(s.flags.String("out"), ".key")
	if _, name := filepath.Split(prefix); strings.Trim(name, ".") == "" {
		return signing.KeyFiles{}, fault.Usage("--out needs the start of a file's name").Hint("--out keys/acme writes keys/acme.key and keys/acme.pub")
	}
	return signing.KeyFilesAt(prefix), nil
}

func (s *session) newPassword() (string, error) {
	if password, given := os.LookupEnv(signing.PasswordVariable); given || !s.terminal.Interactive() {
		return password, nil
	}
	password, err := s.terminal.Password(s.ctx, "Password for the new key (empty for none):")
	if err != nil || password == "" {
		return "", err
	}
	again, err := s.terminal.Password(s.ctx, "The same again:")
	if err == nil && again != password {
		return "", fault.New("the two passwords differ, so no key was made")
	}
	return password, err
}
