package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
)

var (
	nearMiss = rule{"near-miss", check.Error}
	// What lies outside .claude may be a source, or meant for another agent.
	misplaced = rule{"misplaced", check.Warning}
)

// nearMisses are the names that people write, in any letter case, for what
// Claude Code looks for in .claude.
func nearMisses() map[string][]string {
	return map[string][]string{
		"skills":              {"skill", "skils", "skiils", "skilss", ".skills"},
		"commands":            {"command", "comands", "commads", "cmds", "slash-commands", "slash_commands", "slashcommands"},
		"agents":              {"agent", "subagent", "subagents", "sub-agents", "sub_agents"},
		"settings.json":       {"setting.json", "settings.jsonc", "settings.json5", "settings.yaml", "settings.json.txt", "hooks.json"},
		"settings.local.json": {"setting.local.json", "settings-local.json", "settings_local.json", "local.settings.json"},
		"CLAUDE.md":           {"claude.md.txt", "claud.md"},
	}
}

// checkStrays looks for what was meant for Claude Code and lies where it does not look.
func (e *exam) checkStrays() {
	for _, r := range e.roots() {
		for _, found := range e.peek(r.dir) {
			if !e.checkNearMiss(found, nearMisses()) && !slices.Contains([]string{"skills", "commands", "agents"}, found.name) {
				e.checkStray(found, r)
			}
		}
	}
	// A plugin keeps skills/, commands/ and agents/ in its root on purpose.
	if len(e.roots()) == 1 || exists(filepath.Join(e.Project, ".claude-plugin")) {
		return
	}
	project := e.roots()[1]
	var skills []string
	for _, found := range e.peek(e.Project) {
		switch {
		case found.name == ".claude" || e.checkNearMiss(found, map[string][]string{"CLAUDE.md": nearMisses()["CLAUDE.md"]}):
		case found.isDir && slices.Contains([]string{".claude", "claude", ".claud", "_claude", ".claude-code"}, strings.ToLower(found.name)):
			if exists(filepath.Join(found.path, "skills")) || exists(filepath.Join(found.path, "commands")) || exists(filepath.Join(found.path, "agents")) {
				e.checkNearMiss(found, map[string][]string{".claude": {strings.ToLower(found.name)}})
			}
		case found.isDir && (found.name == "commands" || found.name == "agents"):
			for _, file := range e.peek(found.path) {
				e.checkStrayPart(file, project)
			}
		case found.isDir:
			skills = append(skills, found.path)
		case found.name == skill.DocumentFile:
			skills = append(skills, e.Project)
		default:
			e.checkStrayPart(found, project)
		}
	}
	e.checkStraySkills(e.Project, skills)
	for _, dir := range []string{"skills", filepath.Join(".agents", "skills")} {
		skills = nil
		for _, found := range e.peek(filepath.Join(e.Project, dir)) {
			skills = append(skills, found.path)
		}
		e.checkStraySkills(filepath.Join(e.Project, dir), skills)
	}
}

func (e *exam) checkNearMiss(found entry, names map[string][]string) bool {
	for right, slips := range names {
		meant := filepath.Join(filepath.Dir(found.path), right)
		slipped := strings.EqualFold(found.name, right) || slices.Contains(slips, strings.ToLower(found.name))
		// Where case does not count, or a link leads there, it does load.
		if slipped && found.name != right && !sameFile(found.path, meant) {
			e.report(nearMiss, found.path, 0, "Claude Code does not read this; it looks for "+right, "move what it holds to "+e.display(meant))
			return true
		}
	}
	return false
}

// checkStray examines something that lies directly in a .claude folder.
func (e *exam) checkStray(found entry, r root) {
	document := found.path
	if found.isDir {
		document = filepath.Join(found.path, skill.DocumentFile)
	}
	switch {
	case found.name == ".claude":
		e.report(nearMiss, found.path, 0, "Claude Code does not read a second .claude inside the first", "move what it holds up one folder")
	case filepath.Base(document) != skill.DocumentFile:
		e.checkStrayPart(found, r)
	case exists(document):
		name := skill.Peek(skill.Dir(filepath.Dir(document)), ".", "NAME").Name
		e.report(nearMiss, document, 0, "Claude Code loads skills only from the skills folder",
			"move it to "+e.display(filepath.Join(r.dir, "skills", name, skill.DocumentFile)))
	}
}

// checkStraySkills reports, as one finding, the folders that hold a skill that is not installed.
func (e *exam) checkStraySkills(parent string, folders []string) {
	var names []string
	place := parent
	for _, folder := range folders {
		if !exists(filepath.Join(folder, skill.DocumentFile)) {
			continue
		}
		if name := skill.Peek(skill.Dir(folder), ".", filepath.Base(folder)).Name; !e.has(name) && !e.has(filepath.Base(folder)) {
			names, place = append(names, name), folder
		}
	}
	switch {
	case len(names) == 1:
		e.report(misplaced, filepath.Join(place, skill.DocumentFile), 0, "Claude Code does not load a skill from here",
			fmt.Sprintf("to use it in this project, run `skillpm install %s`", e.argument(place)))
	case len(names) > 1:
		e.report(misplaced, parent, 0, "Claude Code does not load the skills here: "+series.Few(names, 5),
			fmt.Sprintf("to use them in this project, run `skillpm install %s`", e.argument(parent)))
	}
}

// checkStrayPart reports a Markdown file that reads as a command or a subagent.
// A description beside a title is not enough: that is a page of a static site.
func (e *exam) checkStrayPart(file entry, r root) {
	stem, extension := splitName(file.name)
	if file.isDir || extension != ".md" || isReadme(file.name) {
		return
	}
	data, err := readFile(file.path)
	if err != nil {
		return
	}
	document := skill.ParseDocument(data)
	hasAny := func(keys ...string) bool {
		return slices.ContainsFunc(document.Fields, func(field skill.Field) bool { return slices.Contains(keys, field.Key) })
	}
	kind, folder := Command, "commands"
	inAgents := filepath.Base(filepath.Dir(file.path)) == "agents"
	switch described := hasAny("description"); {
	case described && hasAny("name") && (inAgents || hasAny("tools", "model", "color", "permissionMode")):
		kind, folder = Subagent, "agents"
	case hasAny("argument-hint", "allowed-tools", "disable-model-invocation"), strings.Contains(strings.ReplaceAll(document.Body, "`$ARGUMENTS`", ""), "$ARGUMENTS"):
	case described && !hasAny("title") && !inAgents:
	default:
		return
	}
	if meant := filepath.Join(r.dir, folder, stem+".md"); !exists(meant) {
		e.report(misplaced, file.path, 0, fmt.Sprintf("it looks like a %s, and Claude Code does not load one from here", kind), "move it to "+e.display(meant))
	}
}
