package skill

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
)

// Capability is something that a skill can do beyond giving instructions. It
// is read from the files, never from a package's own claim.
type Capability string

// The capabilities.
const (
	RunsHooks  Capability = "hooks"       // runs commands on the agent's events
	Plugin     Capability = "plugin"      // starts MCP servers or changes permissions
	HiddenText Capability = "hidden-text" // holds text that a reviewer cannot see
	Shell      Capability = "shell"       // runs inline commands when it loads
	Tools      Capability = "tools"       // pre-approves tools with allowed-tools
	Scripts    Capability = "scripts"     // carries programs
)

// Capabilities returns every capability, the most sensitive first.
func Capabilities() []Capability {
	return []Capability{RunsHooks, Plugin, HiddenText, Shell, Tools, Scripts}
}

// CapabilityNames returns capabilities as plain text.
func CapabilityNames(capabilities []Capability) (names []string) {
	for _, capability := range capabilities {
		names = append(names, string(capability))
	}
	return names
}

// ParseCapability returns the capability of that name, in any letter case.
func ParseCapability(name string) (Capability, error) {
	if c := Capability(strings.ToLower(strings.TrimSpace(name))); slices.Contains(Capabilities(), c) {
		return c, nil
	}
	return "", fault.New("%q is not a capability", name).Hint("%s", suggest.Hint(name, CapabilityNames(Capabilities())))
}

// ActsUnseen reports whether the capability works without the user seeing it,
// and so needs their consent.
func (c Capability) ActsUnseen() bool {
	return c == RunsHooks || c == Plugin || c == HiddenText
}

// Use is one place where a package uses a capability.
type Use struct {
	Capability Capability `json:"capability"`
	File       string     `json:"file"`
	Line       int        `json:"line,omitempty"`
	Detail     string     `json:"detail,omitempty"`
}

// inlineCommand matches !`command` after white space, and a ```! block. The
// class is JavaScript's \s, which is what Claude Code matches with.
var inlineCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:^|[\\s\\v\\p{Z}\\x{feff}])(!`[^`]+`)|(```!(?s:.*?)```)")
})

func (p *Package) readCapabilities() error {
	for _, line := range p.Hooks.Lines() {
		p.Uses = append(p.Uses, Use{Capability: RunsHooks, File: p.Manifest.Hooks, Detail: line})
	}
	for _, file := range p.Tree.Files {
		if strings.EqualFold(file.Path, ".claude-plugin/plugin.json") {
			p.Uses = append(p.Uses, Use{Capability: Plugin, File: file.Path, Detail: "loads as a plugin, with its hooks and MCP servers"})
		}
	}
	parts := slices.Concat(p.Commands, p.Agents)
	if p.Document != nil {
		parts = append(parts, Part{Path: DocumentFile, Document: p.Document})
	}
	for _, part := range parts {
		if err := p.noteUses(part); err != nil {
			return err
		}
	}
	for _, capability := range Capabilities() {
		if slices.ContainsFunc(p.Uses, func(use Use) bool { return use.Capability == capability }) {
			p.Capabilities = append(p.Capabilities, capability)
		}
	}
	p.HookDigest = p.hookDigest()
	return nil
}

func capabilityOfKey(key string) Capability {
	switch key {
	case "hooks":
		return RunsHooks
	case "mcpServers", "permissionMode":
		return Plugin
	case "allowed-tools":
		return Tools
	}
	return ""
}

func (p *Package) noteUses(part Part) error {
	for _, field := range part.Document.Fields {
		capability := capabilityOfKey(field.Key)
		if capability == "" || scalar(field.Value) == "" && len(field.Value.Content) == 0 {
			continue
		}
		value, err := yaml.Marshal(inOneLine(field.Value))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", part.Path, field.Line, err)
		}
		p.Uses = append(p.Uses, Use{capability, part.Path, field.Line, field.Key + ": " + strings.TrimSpace(string(value))})
	}
	body := part.Document.Body
	if !strings.Contains(body, "!`") && !strings.Contains(body, "```!") {
		return nil
	}
	for _, match := range inlineCommand().FindAllStringSubmatchIndex(body, 100) {
		start := max(match[2], match[4])
		p.Uses = append(p.Uses, Use{Shell, part.Path, part.Document.BodyLine - 1 + lineAt(body, start), body[start:match[1]]})
	}
	return nil
}

// inOneLine returns a copy of node in flow style, with its aliases spelled out
// so that nothing is left to be defined elsewhere.
func inOneLine(node *yaml.Node) *yaml.Node {
	node = unalias(node)
	flat := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: yaml.FlowStyle}
	for _, child := range node.Content {
		flat.Content = append(flat.Content, inOneLine(child))
	}
	return flat
}

// hookDigest covers the hooks, every file that they name, and every script,
// since one script can run another. A plugin can point anywhere, so for one it
// also covers each JSON file.
func (p *Package) hookDigest() string {
	var text strings.Builder
	scripts := map[string]bool{}
	for _, use := range p.Uses {
		switch use.Capability {
		case RunsHooks, Plugin:
			text.WriteString(use.Detail + "\n")
		case Scripts:
			scripts[use.File] = true
		default:
		}
	}
	hooks := text.String()
	if hooks == "" {
		return ""
	}
	isPlugin := slices.Contains(p.Capabilities, Plugin)
	for _, file := range p.Tree.Files {
		if scripts[file.Path] || strings.Contains(hooks, path.Base(file.Path)) || isPlugin && hasExtension(file.Path, ".json") {
			text.WriteString(p.Sums[file.Path] + "  " + file.Path + "\n")
		}
	}
	return "sha256:" + Sum([]byte(text.String()))
}
