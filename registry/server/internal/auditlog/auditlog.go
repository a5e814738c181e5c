// Package auditlog records who changed a registry, in audit.log of its data
// folder, one JSON object a line.
//
// The log is opened before a change and written after it, so a registry that
// cannot keep the log changes nothing. Since it is opened for each entry, it
// may be rotated by renaming, and several processes may share it.
package auditlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Entry is one attempt to change something.
type Entry struct {
	Time       time.Time `json:"time"`
	Action     string    `json:"action"`
	Token      string    `json:"token,omitempty"` // its name, never its secret
	Address    string    `json:"address,omitempty"`
	Repository string    `json:"repository,omitempty"`
	Tag        string    `json:"tag,omitempty"`
	Digest     string    `json:"digest,omitempty"`
	Status     int       `json:"status,omitempty"` // of the HTTP answer
	Reason     string    `json:"reason,omitempty"` // the admin's, for a purge
	Error      string    `json:"error,omitempty"`
}

// Record runs change, which may fill in the entry, and then appends the entry.
// Its error is about the log alone.
func Record(dataDir string, entry Entry, change func(*Entry)) error {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dataDir, "audit.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("the audit log cannot be opened: %w", err)
	}
	change(&entry)
	entry.Time = time.Now().UTC()
	// The encoder writes a line in one call, so lines never interleave.
	if err := errors.Join(json.NewEncoder(file).Encode(entry), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}
