package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/signing"
)

func keygenCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "keygen",
		Summary: "Make a key pair to sign releases with",
		Details: `Without --out the pair goes in your configuration folder, where publish finds it.
cosign reads both files. An existing file is never overwritten.

The password is $SKILLPM_KEY_PASSWORD if that is set. Otherwise a terminal asks
for one, and off a terminal the key has none.`,
		JSON: []any{keygenResult{}},
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Aliases: []string{"o"}, Usage: "write `PREFIX`.key and PREFIX.pub"},
		},
		Examples: `# Make your default key
skillpm keygen

# Make a pair for CI; the .key file goes in $SKILLPM_KEY
skillpm keygen --out acme-release`,
		Run: action(runKeygen),
	}
}

type keygenResult struct {
	signing.KeyFiles
	Fingerprint string `json:"fingerprint"`
	HasPassword bool   `json:"has_password"`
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
		s.Warn("the key has no password, so whoever reads its file can sign as you")
	}
	result := keygenResult{files, public.Signer().Key, password != ""}
	return s.Emit(result, func() {
		s.Out.Printf("Private key  %s  (keep it secret)\n", files.Private)
		s.Out.Printf("Public key   %s  (share it)\n", files.Public)
		s.Out.Printf("Fingerprint  %s\n", result.Fingerprint)
	})
}

func (s *session) keyFiles() (signing.KeyFiles, error) {
	if !s.Flags.IsSet("out") {
		dir, err := config.Dir()
		return signing.DefaultKeyFiles(dir), err
	}
	prefix := strings.TrimSuffix(s.Flags.String("out"), ".key")
	if _, name := filepath.Split(prefix); strings.Trim(name, ".") == "" {
		return signing.KeyFiles{}, fault.Usage("--out needs the start of a file's name").Hint("--out keys/acme writes keys/acme.key and keys/acme.pub")
	}
	return signing.KeyFilesAt(prefix), nil
}

func (s *session) newPassword() (string, error) {
	if password, given := os.LookupEnv(signing.PasswordVariable); given || !s.Terminal.Interactive() {
		return password, nil
	}
	password, err := s.Terminal.Password(s.Context, "Password for the new key (empty for none):")
	if err != nil || password == "" {
		return "", err
	}
	again, err := s.Terminal.Password(s.Context, "The same again:")
	if err == nil && again != password {
		return "", fault.New("the two passwords differ, so no key was made")
	}
	return password, err
}
