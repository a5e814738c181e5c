package claudeai

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/skill"
)

// Upload is a skill as claude.ai accepts it.
type Upload struct {
	Name string      `json:"name"`
	Tree *skill.Tree `json:"-"`
	// Changes says what was converted, and Caveats what will not or may not
	// work there. Each is a phrase, such as "moved version to metadata".
	Changes []string `json:"changes,omitempty"`
	Caveats []string `json:"caveats,omitempty"`
}

// Convert returns the package as an upload called name. If that cannot be, the
// error is a refusal that gives the rule, with the remedy as its hint.
func Convert(p *skill.Package, name string) (*Upload, error) {
	upload := &Upload{Name: name}
	for _, violation := range Check(p, name) {
		switch {
		case !violation.Converted:
			return nil, fault.Refuse("%s", violation.Cause).Hint("%s", violation.Remedy)
		case violation.Code == "plugin":
			upload.change("left out %s", violation.File)
		case violation.Code == "yaml":
			upload.change("rewrote line %d as valid YAML", violation.Line)
		}
	}
	text, err := upload.rewrite(p.Document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", skill.DocumentFile, err)
	}
	upload.Tree = uploaded(p.Tree).With(skill.DocumentFile, text)
	upload.noteCaveats(p)
	return upload, nil
}

// WriteZip writes the file to upload. The same package under the same name
// always gives the same bytes.
func (u *Upload) WriteZip(w io.Writer) error {
	return skill.WriteArchive(w, u.Name, u.Tree)
}

func (u *Upload) change(format string, args ...any) {
	u.Changes = append(u.Changes, fmt.Sprintf(format, args...))
}

func (u *Upload) noteCaveats(p *skill.Package) {
	var inline, plugin, unusual, office, variables []string
	events := slices.Sorted(maps.Keys(p.Hooks))
	for _, use := range p.Uses {
		switch place := fmt.Sprintf("%s:%d", use.File, use.Line); {
		case use.Capability == skill.Shell && use.File == skill.DocumentFile:
			inline = append(inline, place)
		case use.Capability == skill.RunsHooks && use.File == skill.DocumentFile:
			events = append(events, place)
		case use.Capability == skill.Plugin:
			plugin = append(plugin, use.File)
		}
	}
	for _, file := range u.Tree.Files {
		if strings.Trim(strings.ToLower(file.Path), "abcdefghijklmnopqrstuvwxyz0123456789._-/") != "" {
			unusual = append(unusual, file.Path)
		}
		if hasExtension(file.Path, ".docx", ".xlsx", ".pptx", ".dotx", ".xltx", ".potx", ".jar", ".whl") {
			office = append(office, file.Path)
		}
	}
	for _, variable := range []string{"$ARGUMENTS", "${CLAUDE_SKILL_DIR}", "${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_SESSION_ID}"} {
		if strings.Contains(p.Document.Body, variable) {
			variables = append(variables, variable)
		}
	}
	for _, caveat := range []struct {
		text  string
		cases []string
	}{
		{"inline commands are not run", inline},
		{"hooks are not run", events},
		{"subagents are not loaded", names(p.Agents)},
		{"slash commands are not loaded", names(p.Commands)},
		{"plugin settings and MCP servers are not loaded", slices.Compact(plugin)},
		{"Claude Code's variables are not filled in", variables},
		{"a file name with more than letters, digits, dots, hyphens and underscores may be refused", unusual},
		{"a file that is a zip inside may be refused", office},
	} {
		if len(caveat.cases) > 0 {
			u.Caveats = append(u.Caveats, caveat.text+": "+series.Few(caveat.cases, 3))
		}
	}
}

func names(parts []skill.Part) []string {
	list := make([]string, len(parts))
	for i, part := range parts {
		list[i] = part.Name()
	}
	return list
}
