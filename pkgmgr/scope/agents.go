package scope

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
)

// ClaudeCode is the default agent, and the only one that takes commands,
// subagents and hooks.
const ClaudeCode = "claude-code"

// Agent is a program that loads skills, and where it looks for them.
type Agent struct {
	Name     string
	Project  string // from the project's root
	Personal string // from the home folder
}

// Agents returns every agent that skills can be installed for.
func Agents() []Agent {
	return []Agent{
		{ClaudeCode, ".claude/skills", ".claude/skills"},
		{"codex", ".agents/skills", ".agents/skills"},
		{"amp", ".agents/skills", ".config/agents/skills"},
		{"cline", ".agents/skills", ".agents/skills"},
		{"copilot", ".agents/skills", ".copilot/skills"},
		{"cursor", ".agents/skills", ".cursor/skills"},
		{"gemini", ".agents/skills", ".gemini/skills"},
		{"goose", ".goose/skills", ".config/goose/skills"},
		{"junie", ".junie/skills", ".junie/skills"},
		{"kiro", ".kiro/skills", ".kiro/skills"},
		{"opencode", ".agents/skills", ".config/opencode/skills"},
		{"roo", ".roo/skills", ".roo/skills"},
		{"windsurf", ".windsurf/skills", ".codeium/windsurf/skills"},
	}
}

// AgentNames returns the name of every agent.
func AgentNames() []string {
	var names []string
	for _, agent := range Agents() {
		names = append(names, agent.Name)
	}
	return names
}

// FindAgent returns the agent of that name, in any letter case.
func FindAgent(name string) (Agent, error) {
	if i := slices.Index(AgentNames(), strings.ToLower(name)); i >= 0 {
		return Agents()[i], nil
	}
	return Agent{}, fault.New("%q is not an agent that skillpm knows", name).Hint("%s", suggest.Hint(name, AgentNames()))
}

// SkillFolder returns the name of the folder in which agent looks for skills.
func (s *Scope) SkillFolder(agent Agent) string {
	switch {
	case agent.Name == ClaudeCode:
		return s.Claude("skills")
	case s.Kind == Personal:
		return filepath.ToSlash(filepath.Join(s.Home, agent.Personal))
	default:
		return agent.Project
	}
}

// Layout is where a scope puts things for the agents that it has chosen.
type Layout struct {
	// SkillFolders has one name for each real folder, however many agents or
	// links share it.
	SkillFolders []string
	// Claude says whether Claude Code is among the agents.
	Claude bool
}

// Layout returns the layout for the named agents.
func (s *Scope) Layout(agents []string) (Layout, error) {
	if s.Kind == ClaudeAI {
		return Layout{}, nil
	}
	var chosen []Agent
	for _, name := range agents {
		agent, err := FindAgent(name)
		if err != nil {
			return Layout{}, err
		}
		chosen = append(chosen, agent)
	}
	layout := Layout{Claude: slices.Contains(chosen, Agents()[0])}
	seen := map[string]bool{}
	for _, agent := range Agents() {
		if !slices.Contains(chosen, agent) {
			continue
		}
		name := s.SkillFolder(agent)
		folder, err := s.Folder(name)
		if err != nil {
			return Layout{}, err
		}
		s.folders.Store(name, folder)
		if !seen[folder] {
			seen[folder] = true
			layout.SkillFolders = append(layout.SkillFolders, name)
		}
	}
	return layout, nil
}
