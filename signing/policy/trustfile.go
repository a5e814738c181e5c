package policy

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/internal/yamlfile"
)

// TrustFile is the path of the user's trust.yaml. Editing keeps its comments.
type TrustFile string

// TrustFileIn returns the trust file of a configuration folder.
func TrustFileIn(configDir string) TrustFile {
	return TrustFile(filepath.Join(configDir, "trust.yaml"))
}

type trustEntry struct {
	Source     string `yaml:"source"`
	SignerSpec `yaml:",inline"`
}

// List returns the signers in the file, which need not exist.
func (f TrustFile) List() ([]TrustedSigner, error) {
	_, signers, err := f.read()
	return signers, err
}

// read returns the file's text, which always has a key for the list, and one
// signer for each item of that list.
func (f TrustFile) read() ([]byte, []TrustedSigner, error) {
	const emptyList = "signers: []\n"
	path := string(f)
	if !present(path) {
		return []byte(emptyList), nil, nil
	}
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	root, err := yamlfile.Parse(path, data)
	if root == nil {
		return append(data, "\n"+emptyList...), nil, err
	}
	var doc struct {
		Signers []*trustEntry `yaml:"signers"`
	}
	if err := yamlfile.Decode(path, data, &doc); err != nil {
		return nil, nil, err
	}
	lines := itemLines(root, "signers")
	signers := make([]TrustedSigner, len(doc.Signers))
	for i, written := range doc.Signers {
		if signers[i], err = written.parse(path); err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", path, lines[i], err)
		}
	}
	return data, signers, nil
}

func (e *trustEntry) parse(file string) (signer TrustedSigner, err error) {
	if e == nil {
		return signer, errors.New("a list item has no value")
	}
	signer.File = file
	if signer.Source, err = ParsePattern(e.Source); err == nil {
		signer.NamedSigner, err = e.resolve(keysBeside(file))
	}
	return signer, err
}

// Add trusts signer for source, and reports whether that is news. A key is
// copied in, so its file may then move. One name never means two signers.
func (f TrustFile) Add(source Pattern, signer NamedSigner) (added bool, err error) {
	err = f.edit(func(list *yaml.Node, saved []TrustedSigner) (bool, error) {
		for _, other := range saved {
			switch {
			case other.Signer == signer.Signer && other.Source == source && other.Name == signer.Name:
				return false, nil
			case other.Signer == signer.Signer && other.Source == source:
				return false, fault.New("that signer is already trusted for %s, as %q", source, other.Name).
					Hint("to rename it, remove it first with `skillpm trust remove`")
			case other.Signer != signer.Signer && other.Name == signer.Name:
				return false, fault.New("the name %q already stands for %s", signer.Name, other.Signer).
					Hint("choose another with --name")
			}
		}
		written := trustEntry{string(source), SignerSpec{Name: signer.Name, Issuer: signer.Issuer, Identity: signer.Identity}}
		if signer.key != nil {
			written.Key = signer.key.PEM()
		}
		item := new(yaml.Node)
		list.Content, added = append(list.Content, item), true
		return true, item.Encode(written)
	})
	return added, err
}

// Remove deletes the entries for which unwanted is true, and returns them.
func (f TrustFile) Remove(unwanted func(TrustedSigner) bool) (removed []TrustedSigner, err error) {
	if !present(string(f)) {
		return nil, nil
	}
	err = f.edit(func(list *yaml.Node, saved []TrustedSigner) (bool, error) {
		var kept []*yaml.Node
		for i, signer := range saved {
			if unwanted(signer) {
				removed = append(removed, signer)
			} else {
				kept = append(kept, list.Content[i])
			}
		}
		list.Content = kept
		return len(removed) > 0, nil
	})
	return removed, err
}

// edit lets change alter the list of signers, and saves it if change says so.
// It holds a lock meanwhile, so that two commands take turns.
func (f TrustFile) edit(change func(list *yaml.Node, saved []TrustedSigner) (bool, error)) error {
	path := string(f)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".trust.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()

	data, saved, err := f.read()
	if err != nil {
		return err
	}
	var document yaml.Node // not just its root, since it holds the first and last comments
	if err := yaml.Unmarshal(data, &document); err != nil {
		return yamlfile.Explain(path, err)
	}
	root := document.Content[0]
	if len(root.Content) != 2 || root.Content[0].Value != "signers" || len(root.Content[1].Content) != len(saved) {
		return fault.New("%s is not one plain list under signers", path).Hint("edit it by hand")
	}
	list := root.Content[1]
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", 0
	if changed, err := change(list, saved); err != nil || !changed {
		return err
	}

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return err
	}
	// People keep their settings in a repository and link to them.
	if target, err := ospath.Real(path); err == nil {
		path = target
	}
	return atomicfile.Write(path, text.Bytes(), 0o644)
}
