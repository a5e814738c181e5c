// Package config reads the user's own settings. Nothing in a project can
// change them, which is why plain HTTP is allowed here and nowhere else.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/yamlfile"
)

// Config is config.yaml in the user's configuration folder.
type Config struct {
	// Dir is that folder. It also holds the default key, policy.yaml,
	// trust.yaml, and the personal scope's skills.yaml and skills.lock.
	Dir string `yaml:"-"`

	Registry  string   `yaml:"registry"`   // HOST/NAMESPACE for bare names
	Agents    []string `yaml:"agents"`     // for scopes that name none
	Judge     string   `yaml:"judge"`      // "claude" or "api"
	Model     string   `yaml:"model"`      // the model that judges evals
	PlainHTTP []string `yaml:"plain-http"` // hosts to reach without TLS

	// A private Sigstore's two files, relative to Dir. Unset means the public one.
	TrustedRoot   string `yaml:"trusted-root"`
	SigningConfig string `yaml:"signing-config"`
}

// Dir returns the user's configuration folder, which may not exist yet.
func Dir() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no configuration folder: %w", err)
	}
	return filepath.Join(dir, "skillpm"), nil
}

// Load reads config.yaml. A missing file gives the defaults.
func Load() (Config, error) {
	dir, err := Dir()
	if err != nil {
		return Config{}, err
	}
	config := Config{Dir: dir}
	path := filepath.Join(dir, "config.yaml")
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err == nil {
		err = yamlfile.Decode(path, data, &config)
	}
	return config, err
}
