package judge

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/skill/listing"
)

// promptVersion is the api judge's version. Raise it with any change to this
// file, so that verdicts given under the old prompt are not used again.
const promptVersion = "1"

const role = `You are a coding agent at work in the user's project, from a terminal. You help with software and with
whatever else the user brings, using the tools provided. Act on a request rather than describe what you would do,
and keep your answers short.`

// bystanders stand where Claude Code's own skills do. With one skill on offer, a
// model reaches for it far too readily.
func bystanders() []listing.Entry {
	return []listing.Entry{
		{Name: "code-review", Description: "Look through the current diff or a pull request for bugs, and report them."},
		{Name: "simplify", Description: "Tidy recently changed code without changing what it does."},
		{Name: "update-config", Description: "Change the agent's own settings: permissions, hooks and environment variables."},
		{Name: "keybindings-help", Description: "Change the agent's keyboard shortcuts."},
		{Name: "loop", Description: "Repeat a prompt or a command at an interval."},
		{Name: "run", Description: "Start this project's application to see a change at work."},
		{Name: "init", Description: "Write a first CLAUDE.md that describes this codebase."},
		{Name: "security-review", Description: "Look for vulnerabilities in the changes on this branch."},
	}
}

// Unlisted returns the skills that the model sees by name alone, for want of room.
// The judge named claude leaves that to Claude Code, so for it this is an estimate.
func (s Stage) Unlisted(model string) []string {
	if s.Budget == 0 {
		return nil
	}
	budget := listing.LargeBudget
	for _, small := range []string{"claude-3", "haiku-4", "sonnet-4", "opus-4-1", "opus-4-2025", "opus-4-5", "opus-4-6"} {
		if strings.Contains(model, small) && !strings.HasSuffix(model, "[1m]") {
			budget = listing.SmallBudget
		}
	}
	var names []string
	for i, fits := range listing.Fit(s.Skills, int(s.Budget*float64(budget))) {
		if !fits {
			names = append(names, s.Skills[i].Name)
		}
	}
	return names
}

func systemPrompt(stage Stage, model string) string {
	lines := []string{role, "", "These skills can be loaded with the Skill tool:", ""}
	unlisted := stage.Unlisted(model)
	for _, entry := range stage.Skills {
		if slices.Contains(unlisted, entry.Name) {
			lines = append(lines, "- "+entry.Name)
		} else {
			lines = append(lines, entry.Line())
		}
	}
	for _, entry := range bystanders() {
		if !stage.offers([]string{entry.Name}) {
			lines = append(lines, entry.Line())
		}
	}
	if stage.Context != "" {
		lines = append(lines, "", stage.instructions())
	}
	return strings.Join(lines, "\n")
}

func (s Stage) instructions() string {
	return "The project's CLAUDE.md follows. Where it differs from your usual way of working, follow it.\n\n" + s.Context
}

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputSchema schema `json:"input_schema"`
}

type schema struct {
	Type       string            `json:"type"`
	Properties map[string]schema `json:"properties,omitempty"`
	Required   []string          `json:"required,omitempty"`
}

func newTool(name, description string, required []string, optional ...string) tool {
	input := schema{Type: "object", Properties: map[string]schema{}, Required: required}
	for _, parameter := range slices.Concat(required, optional) {
		input.Properties[parameter] = schema{Type: "string"}
	}
	return tool{name, description, input}
}

// tools gives the model other ways to do a job than by loading a skill.
func tools() []tool {
	return []tool{
		newTool("Bash", "Run a shell command in the project and return its output.", []string{"command"}),
		newTool("Edit", "Replace one piece of text in a file.", []string{"file_path", "old_string", "new_string"}),
		newTool("Read", "Return a file's contents.", []string{"file_path"}),
		newTool("Skill", "Load a skill: instructions that the user or the project has prepared for one kind of task. "+
			"If a listed skill covers the request, load it before anything else and follow it instead of your own approach. "+
			"A user who writes /name is asking for that skill. Give the name exactly as it is listed; no other name exists.",
			[]string{"skill"}, "args"),
		newTool("Write", "Create a file, or replace all of one.", []string{"file_path", "content"}),
	}
}
