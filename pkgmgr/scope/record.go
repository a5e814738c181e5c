package scope

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/hooks"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/skill"
)

// RecordName is the name of a scope's Record.
const RecordName = skill.StateFolder + "/installed.json"

const recordFormat = 1

// Record is what skillpm has put in this copy of a scope. It is not committed:
// the lock says what should be there, and when a pull changes the lock, only
// the record can tell an old skill from one that the user has edited.
type Record struct {
	Format int                  `json:"format"`
	Skills map[string]Installed `json:"skills"`
	Hooks  hooks.Note           `json:"hooks,omitzero"`
}

// Installed is one skill in a Record.
type Installed struct {
	// Pin is the lock entry that it was installed for.
	Pin lockfile.Entry `json:"pin"`
	// Basis digests that entry, its dependencies and the layout. While those
	// are the same, it need not be fetched or checked again.
	Basis       string `json:"basis"`
	Description string `json:"description,omitempty"`
	Content     string `json:"content"`
	// Original is the local folder that it is a copy of, from the scope's root.
	Original string `json:"original,omitempty"`
	// Items maps each file or folder written to its fingerprint.
	Items       map[string]string `json:"items"`
	Files       skill.Sums        `json:"files"`
	Executables []string          `json:"executables,omitempty"`
	Hooks       []hooks.Group     `json:"hooks,omitempty"`
	Map         []skillmap.Entry  `json:"map,omitempty"`
}

// ItemNames returns the names of the items, in order.
func (i Installed) ItemNames() []string { return slices.Sorted(maps.Keys(i.Items)) }

// Copies returns installed without any item that a link, made since, has turned
// into the original. That one looks untouched, but it is the user's only copy.
func (s *Scope) Copies(installed Installed) Installed {
	if installed.Original == "" {
		return installed
	}
	installed.Items = maps.Clone(installed.Items)
	maps.DeleteFunc(installed.Items, func(name, _ string) bool { return s.IsOriginal(name, filepath.Join(s.Root, installed.Original)) })
	return installed
}

// IsOriginal reports whether an item's name leads to the folder that it was
// copied from, or by a link into it.
func (s *Scope) IsOriginal(name, folder string) bool {
	original, _ := RealPath(folder) // if it leads nowhere, no item is it
	path, err := s.Path(name)
	return err == nil && (Within(path, original) || Within(original, path) && !Within(original, ospath.Absolute(s.Root, filepath.FromSlash(name))))
}

// ReadRecord returns the scope's record, and the bytes of its file if it has
// one. A damaged record counts as empty. That is safe, since skillpm then
// replaces only what matches the lock.
func (s *Scope) ReadRecord() (Record, []byte, error) {
	path, err := s.Path(RecordName)
	if err != nil {
		return Record{}, nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return Record{}, nil, err
	}
	var record Record
	if json.Unmarshal(data, &record) != nil || record.Format != recordFormat {
		record = Record{}
	}
	// Items of another CLAUDE_CONFIG_DIR, or of a forged record, are not ours.
	for _, installed := range record.Skills {
		maps.DeleteFunc(installed.Items, func(name, _ string) bool { return !s.IsItem(name) })
	}
	return record, data, nil
}

// Marshal returns the bytes of the record's file.
func (r Record) Marshal() ([]byte, error) {
	r.Format = recordFormat
	return json.Marshal(r)
}
