package skill

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/fault"
)

// Package is what the files of a skill say, once all have been read.
type Package struct {
	Summary
	Tree     *Tree
	Document *Document // nil if it holds only commands, subagents or hooks
	Manifest Manifest

	Sums        Sums
	Size        int64
	Executables []string

	Commands []Part
	Agents   []Part
	Hooks    Hooks // from the manifest's hooks file
	// HookDigest changes when anything that runs unasked does. It is "" if
	// nothing does.
	HookDigest string

	// Uses gives the evidence for each of Capabilities.
	Uses     []Use
	Warnings []string

	document []byte // SKILL.md, from hashing it until parsing it
}

// Part is a slash command or a subagent that a package carries.
type Part struct {
	Path     string // in the package
	Data     []byte
	Document *Document
}

// Name returns the name under which the part is installed, without ".md".
func (p Part) Name() string { return strings.TrimSuffix(path.Base(p.Path), ".md") }

// Inspect reads every file of tree. It refuses a skill that Claude Code would
// misread, and accepts any other.
func Inspect(tree *Tree) (*Package, error) { return Extract(tree, "") }

// Extract is Inspect, and also copies the files to the new folder dest in the
// same pass. After an error, dest may hold some of them.
func Extract(tree *Tree, dest string) (*Package, error) {
	p := &Package{Tree: tree, Sums: make(Sums, len(tree.Files))}
	r := reading{Package: p, dest: dest, made: map[string]bool{}}
	for _, file := range tree.Files {
		if err := r.readFile(file); err != nil {
			return nil, err
		}
	}
	p.Content = p.Sums.Content()
	if err := p.readDescription(); err != nil {
		return nil, err
	}
	if err := p.readParts(); err != nil {
		return nil, err
	}
	return p, p.readCapabilities()
}

// read returns a file that has been hashed already, and makes sure that what
// is judged is what was hashed.
func (p *Package) read(name string) ([]byte, error) {
	if data := p.document; data != nil && name == DocumentFile {
		p.document = nil
		return data, nil
	}
	data, err := p.Tree.ReadFile(name)
	if err == nil && Sum(data) != p.Sums[name] {
		return nil, fmt.Errorf("%s changed while it was being read", name)
	}
	return data, err
}

func (p *Package) readDescription() error {
	if p.Tree.Has(ManifestFile) {
		data, err := p.read(ManifestFile)
		if err != nil {
			return err
		}
		if p.Manifest, err = ParseManifest(data); err != nil {
			return err
		}
	}
	if p.Tree.Has(DocumentFile) {
		part, err := p.readPart(DocumentFile)
		if err != nil {
			return err
		}
		p.Document = part.Document
	} else if err := p.checkWithoutDocument(); err != nil {
		return err
	}
	p.identify(p.Tree.Folder)
	p.Dependencies = p.Manifest.Dependencies
	// Authors write all sorts under "version"; only a real one counts.
	p.Version, _ = ParseVersion(cmp.Or(p.Manifest.Version, p.Document.Metadata("version"), p.Document.Text("version")))
	return nil
}

func (p *Package) checkWithoutDocument() error {
	for _, file := range p.Tree.Files {
		if strings.EqualFold(file.Path, DocumentFile) {
			return fault.New("%s must be named %s, or Claude Code does not load it", file.Path, DocumentFile).Hint(fixHint)
		}
	}
	m := p.Manifest
	if len(m.Commands)+len(m.Agents)+len(m.Hooks) == 0 {
		return errors.New("there is no " + DocumentFile)
	}
	if m.Name == "" || m.Description == "" {
		return fmt.Errorf("%s must give a name and a description, since there is no %s", ManifestFile, DocumentFile)
	}
	return nil
}

// identify sets the name and description. A name that cannot be a folder's
// gives way to the folder's own.
func (p *Package) identify(folder string) {
	p.Description = cmp.Or(p.Document.Text("description"), p.Manifest.Description)
	p.Name = norm.NFC.String(cmp.Or(p.Document.Text("name"), p.Manifest.Name))
	if ValidateFolderName(p.Name) != nil {
		p.Name = folder
	}
}

const fixHint = "its author can run `skillpm check --fix`, which repairs it or says how"

// readPart reads a Markdown file with frontmatter.
func (p *Package) readPart(name string) (Part, error) {
	data, err := p.read(name)
	if err != nil {
		return Part{}, err
	}
	document := ParseDocument(data)
	for _, problem := range document.Problems {
		message := fmt.Sprintf("%s:%d: %s", name, problem.Line, problem.Cause)
		if problem.Effect == Misread {
			return Part{}, fault.New("%s", message).Hint(fixHint)
		}
		if problem.Effect == CutShort && name == DocumentFile {
			p.Warnings = append(p.Warnings, message)
		}
	}
	return Part{name, data, document}, nil
}

func (p *Package) readParts() (err error) {
	if p.Commands, err = p.readListed("commands", p.Manifest.Commands); err != nil {
		return err
	}
	if p.Agents, err = p.readListed("agents", p.Manifest.Agents); err != nil {
		return err
	}
	for _, agent := range p.Agents {
		if agent.Document.Text("name") == "" || agent.Document.Text("description") == "" {
			return fmt.Errorf("%s: Claude Code loads a subagent only if it has a name and a description", agent.Path)
		}
	}
	if p.Manifest.Hooks == "" {
		return nil
	}
	if !p.Tree.Has(p.Manifest.Hooks) {
		return notInPackage("hooks", p.Manifest.Hooks)
	}
	data, err := p.read(p.Manifest.Hooks)
	if err != nil {
		return err
	}
	if p.Hooks, err = ParseHooks(data); err != nil {
		return fmt.Errorf("%s: %w", p.Manifest.Hooks, err)
	}
	return nil
}

func (p *Package) readListed(key string, paths []string) ([]Part, error) {
	var parts []Part
	taken := map[string]string{}
	for _, name := range paths {
		if !p.Tree.Has(name) {
			return nil, notInPackage(key, name)
		}
		if path.Ext(name) != ".md" {
			return nil, fmt.Errorf("%s: %s names %s, but Claude Code loads only .md files", ManifestFile, key, name)
		}
		part, err := p.readPart(name)
		if err != nil {
			return nil, err
		}
		if other, clash := taken[Fold(part.Name())]; clash {
			return nil, fmt.Errorf("%s: %s and %s would be installed under one name", ManifestFile, other, name)
		}
		taken[Fold(part.Name())] = name
		parts = append(parts, part)
	}
	return parts, nil
}

func notInPackage(key, name string) error {
	return fmt.Errorf("%s: %s names %s, which is not in the package", ManifestFile, key, name)
}
