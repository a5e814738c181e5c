package token

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
)

const (
	// secretPrefix lets people and secret scanners recognise a token.
	secretPrefix  = "skpm_"
	maxNameRunes  = 64
	formatVersion = 1
)

// File is the tokens of one data folder. Any number of processes may use it at
// once, and each sees a change on its next Load.
type File struct {
	path   string
	loaded atomic.Pointer[snapshot]
}

// contents is the file's form. Its format rises whenever a token can be limited
// in a new way, since an older server would not enforce that.
type contents struct {
	Format int `json:"format"`
	Tokens Set `json:"tokens"`
}

type snapshot struct {
	info   fs.FileInfo
	tokens Set
}

// In returns the token file of a data folder, which need not exist yet.
func In(dataDir string) *File {
	return &File{path: filepath.Join(dataDir, "tokens.json")}
}

// Load returns the tokens. It costs one stat call unless the file has changed.
func (f *File) Load() (Set, error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if last := f.loaded.Load(); last != nil && unchanged(last.info, info) {
		return last.tokens, nil
	}
	data, err := robustio.ReadFile(f.path) // Windows refuses it while the file is being replaced
	if err != nil {
		return nil, err
	}
	var stored contents
	err = json.Unmarshal(data, &stored) // it reads the format even if the tokens have another shape
	if stored.Format > formatVersion {
		return nil, fault.New("%s is in format %d, and this skillpm-registry reads up to %d", f.path, stored.Format, formatVersion).
			Hint("upgrade skillpm-registry")
	}
	if err != nil {
		return nil, fault.New("%s is damaged: %w", f.path, err).
			Hint("restore it from a backup, or delete it and create the tokens again")
	}
	f.loaded.Store(&snapshot{info, stored.Tokens})
	return stored.Tokens, nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Create adds a token and returns its secret, which cannot be recovered later.
func (f *File) Create(grant Grant) (secret string, err error) {
	if err := validate(grant); err != nil {
		return "", err
	}
	grant.Created = time.Now().UTC().Truncate(time.Second)
	grant.Pull, grant.Push = append([]string{}, grant.Pull...), append([]string{}, grant.Push...) // [] in JSON, never null
	secret = secretPrefix + rand.Text()
	err = f.edit(func(tokens Set) (Set, error) {
		if slices.ContainsFunc(tokens, named(grant.Name)) {
			return nil, fault.New("a token called %q already exists", grant.Name).
				Hint("choose another --name, or revoke that one first")
		}
		return append(tokens, Token{Grant: grant, SecretHash: hash(secret), SessionHash: hash(SessionKey(secret))}), nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke deletes a token, which also ends its sessions.
func (f *File) Revoke(name string) error {
	return f.edit(func(tokens Set) (Set, error) {
		if !slices.ContainsFunc(tokens, named(name)) {
			return nil, fault.New("there is no token called %q", name).Hint("see the names with `skillpm-registry token list`")
		}
		return slices.DeleteFunc(tokens, named(name)), nil
	})
}

func named(name string) func(Token) bool {
	return func(t Token) bool { return t.Name == name }
}

func (f *File) edit(change func(Set) (Set, error)) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.path + ".lock")
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", f.path, err)
	}
	defer lock.Close()

	f.loaded.Store(nil) // an edit must start from the file, and must not touch a Set that was handed out
	tokens, err := f.Load()
	if err != nil {
		return err
	}
	if tokens, err = change(slices.Clone(tokens)); err != nil {
		return err
	}
	data, err := json.MarshalIndent(contents{formatVersion, tokens}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path, append(data, '\n'), 0o600)
}

func validate(grant Grant) error {
	oddInName := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._@-", r)
	}
	if grant.Name == "" || utf8.RuneCountInString(grant.Name) > maxNameRunes || strings.ContainsFunc(grant.Name, oddInName) {
		return fault.Usage("%q cannot be a token's name", grant.Name).
			Hint("use 1 to %d letters, digits and ._@-", maxNameRunes)
	}
	// A pattern that no repository can match, such as one with the host or a
	// capital in it, would make a token that fails only when it is needed.
	oddInPattern := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._-/*", r) }
	for _, pattern := range slices.Concat(grant.Pull, grant.Push) {
		if !doublestar.ValidatePattern(pattern) || strings.ContainsFunc(pattern, oddInPattern) || slices.Contains(strings.Split(pattern, "/"), "") {
			return fault.Usage("no repository can match the pattern %q", pattern).
				Hint(`write it in lower case and without the host, as in "acme/skills/*" or "acme/**"`)
		}
	}
	return nil
}
