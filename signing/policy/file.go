package policy

import (
	"encoding/base64"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/yamlfile"
	"github.com/skillpm/skillpm/skill"
)

// document is a policy file as it is written.
type document struct {
	Allow *[]entry `yaml:"allow"`
	Deny  struct {
		Capabilities []string `yaml:"capabilities"`
		Content      []string `yaml:"content"`
	} `yaml:"deny"`
}

type entry struct {
	Source    string       `yaml:"source"`
	Signers   []SignerSpec `yaml:"signers"`
	Approvers []SignerSpec `yaml:"approvers"`
	Evals     string       `yaml:"evals"`
}

// layer is one policy file, checked and with its keys read.
type layer struct {
	file         string
	fromProject  bool
	allowsAny    bool // it has no allow list
	rules        []rule
	capabilities []string
	content      []string
}

// rule is one entry of an allow list.
type rule struct {
	line      int
	source    Pattern
	signers   []NamedSigner
	approvers []NamedSigner
	evals     bool
}

func parseLayer(file string, data []byte, readKey keyReader) (layer, error) {
	root, err := yamlfile.Parse(file, data)
	if err != nil {
		return layer{}, err
	}
	if root == nil { // A failed download leaves nothing, or only the opening comment.
		return layer{}, fault.New("%s is empty, or has only comments", file).Hint("to allow everything, delete it or write {} in it")
	}
	var doc document
	if err := yamlfile.Decode(file, data, &doc); err != nil {
		return layer{}, err
	}
	if err := refuseBlanks(file, root, root); err != nil {
		return layer{}, err
	}

	parsed := layer{file: file, allowsAny: doc.Allow == nil, content: doc.Deny.Content}
	for _, name := range doc.Deny.Capabilities {
		capability, err := skill.ParseCapability(name)
		if err != nil {
			return layer{}, fmt.Errorf("%s: deny.capabilities: %w", file, err)
		}
		parsed.capabilities = append(parsed.capabilities, string(capability))
	}
	for _, hash := range parsed.content {
		encoded, isH1 := strings.CutPrefix(hash, "h1:")
		if sum, err := base64.StdEncoding.DecodeString(encoded); !isH1 || err != nil || len(sum) != 32 {
			return layer{}, fault.New("%s: deny.content: %q is not a content hash", file, hash).
				Hint("copy the whole h1: value from skills.lock")
		}
	}
	if parsed.allowsAny {
		return parsed, nil
	}
	lines := itemLines(root, "allow")
	for i, written := range *doc.Allow {
		r, err := written.parse(readKey)
		if err != nil {
			return layer{}, fmt.Errorf("%s:%d: %w", file, lines[i], err)
		}
		r.line = lines[i]
		parsed.rules = append(parsed.rules, r)
	}
	return parsed, nil
}

func (e entry) parse(readKey keyReader) (r rule, err error) {
	if e.Evals != "" && e.Evals != "passed" {
		return r, fmt.Errorf(`evals can only be "passed", not %q`, e.Evals)
	}
	r.evals = e.Evals != ""
	if r.source, err = ParsePattern(e.Source); err != nil {
		return r, err
	}
	if r.signers, err = resolveAll("signers", e.Signers, readKey); err != nil {
		return r, err
	}
	r.approvers, err = resolveAll("approvers", e.Approvers, readKey)
	return r, err
}

func resolveAll(list string, specs []SignerSpec, readKey keyReader) ([]NamedSigner, error) {
	if specs != nil && len(specs) == 0 {
		return nil, fault.New("%s is empty, which could mean anyone or no one", list).Hint("name one, or leave the key out")
	}
	var signers []NamedSigner
	for _, spec := range specs {
		signer, err := spec.resolve(readKey)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", list, err)
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

// refuseBlanks refuses a key with no value. Decoding would take it for a key
// left out, so commenting out the last signer would let anyone sign.
func refuseBlanks(file string, node, before *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && (node.Tag == "!!null" || node.Value == "") {
		what := "a list item"
		if before.Kind == yaml.ScalarNode {
			what = fmt.Sprintf("%q", before.Value)
		}
		return fault.New("%s:%d: %s has no value", file, node.Line, what).Hint("give it one, or take it out")
	}
	for i, child := range node.Content {
		before = node
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			before = node.Content[i-1]
		}
		if err := refuseBlanks(file, child, before); err != nil {
			return err
		}
	}
	return nil
}

// itemLines returns the line of each item in the list under key. The file has
// been decoded once already, so decoding it again cannot fail.
func itemLines(root *yaml.Node, key string) []int {
	var sections map[string]yaml.Node
	var items []yaml.Node
	_ = root.Decode(&sections)
	list := sections[key]
	_ = list.Decode(&items)
	lines := make([]int, len(items))
	for i, item := range items {
		lines[i] = item.Line
	}
	return lines
}
