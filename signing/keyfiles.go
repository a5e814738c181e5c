package signing

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/fault"
)

// KeyFiles are the paths of a key pair.
type KeyFiles struct {
	Private string `json:"private_key"`
	Public  string `json:"public_key"`
}

// KeyFilesAt returns PREFIX.key and PREFIX.pub.
func KeyFilesAt(prefix string) KeyFiles { return KeyFiles{prefix + ".key", prefix + ".pub"} }

// DefaultKeyFiles returns the pair in the user's configuration folder.
func DefaultKeyFiles(configDir string) KeyFiles {
	return KeyFilesAt(filepath.Join(configDir, "skillpm"))
}

// CheckFree returns an error if either file exists. Create checks too; this is
// for finding out before asking for a password.
func (f KeyFiles) CheckFree() error {
	for _, path := range []string{f.Private, f.Public} {
		if _, err := os.Lstat(path); err == nil {
			return errTaken(path)
		}
	}
	return nil
}

func errTaken(path string) error {
	return fault.Refuse("%s exists, and a key is never overwritten", path).Hint("choose another place with --out PREFIX")
}

// Create writes a new key pair, encrypted with password. It writes both files
// or neither, and replaces nothing.
func (f KeyFiles) Create(password []byte) (PublicKey, error) {
	key, err := GenerateKey()
	if err != nil {
		return PublicKey{}, err
	}
	private, err := key.EncryptedPEM(password)
	if err != nil {
		return PublicKey{}, err
	}
	if err := os.MkdirAll(filepath.Dir(f.Private), 0o700); err != nil {
		return PublicKey{}, err
	}
	if err := createNew(f.Private, private, 0o600); err != nil {
		return PublicKey{}, err
	}
	// A crash here leaves a private key that has signed nothing, and may be deleted.
	if err := createNew(f.Public, []byte(key.public.PEM()), 0o644); err != nil {
		return PublicKey{}, errors.Join(err, os.Remove(f.Private))
	}
	return key.public, nil
}

func createNew(path string, data []byte, perm fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if errors.Is(err, fs.ErrExist) {
		return errTaken(path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
