package config

import (
	"os"
	"path/filepath"
)

// ClaudeDir returns the folder of the user's own Claude Code settings and skills.
func ClaudeDir() (string, error) {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".claude"), err
}
