package doctor

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/pkgmgr/skillmap"
	"github.com/skillpm/skillpm/skill/check"
)

// maxLines is the length that CLAUDE.md should keep to, and the length at
// which Claude Code cuts the memory index.
const maxLines = 200

var (
	longInstructions = rule{"long-claude-md", check.Warning}
	missingSkill     = rule{"missing-skill", check.Warning}
	damagedMap       = rule{"damaged-map", check.Warning}
)

// mention matches the ways of naming a skill that ordinary prose does not share.
var mention = sync.OnceValue(func() *regexp.Regexp {
	const name = `([\pL\pN][\pL\pN_-]*)`
	const quoted = "(?:`|\\*\\*|\")/?" + name + "(?:`|\\*\\*|\")"
	return regexp.MustCompile(`\.claude/skills/` + name + `(?:[/\s)\x60]|$)|` + quoted + `\s*(?:[Ss]kill\b|스킬)|(?:\b[Ss]kill|스킬):?\s+` + quoted + `|\bSkill\(` + name + `\)|(?:^|\s)/` + name + `\s+(?:skill\b|스킬)`)
})

// needsNoFolder reports whether a name is a stand-in, or one of Claude Code's own skills.
func needsNoFolder(name string) bool {
	return name == strings.ToUpper(name) && name != strings.ToLower(name) || slices.Contains(strings.Fields(`name skill-name my-skill
		batch claude-api code-review dataviz debug deep-research doctor fewer-permission-prompts init loop plugin-authoring
		review run run-skill-generator security-review simplify update-config verify workflow-authoring`), name)
}

// checkInstructions examines each CLAUDE.md that is always in context.
func (e *exam) checkInstructions() {
	var paths []string
	for _, r := range e.roots() {
		paths = append(paths, filepath.Join(r.dir, "CLAUDE.md"))
	}
	if e.Project != "" {
		paths = append(paths, filepath.Join(e.Project, "CLAUDE.md"), filepath.Join(e.Project, "CLAUDE.local.md"))
	}
	for _, path := range slices.Compact(paths) {
		data, ok := e.read(path)
		if !ok {
			continue
		}
		if lines := countLines(data); lines > maxLines {
			e.report(longInstructions, path, maxLines+1, fmt.Sprintf("it has %d lines, and all of them go into every request", lines),
				fmt.Sprintf("keep it under %d: move what only some tasks need into skills", maxLines))
		}
		start, end, err := skillmap.Locate(data)
		if err != nil && (bytes.Contains(data, []byte("skillpm:map")) || bytes.IndexByte(data, 0) >= 0) {
			e.report(damagedMap, path, 0, "line "+err.Error(), fault.HintOf(err))
		}
		number, offset := 0, 0
		for line := range strings.Lines(string(data)) {
			number++
			if start <= offset && offset < end {
				e.checkMapLine(path, number, line)
			} else {
				e.checkMentions(path, number, line)
			}
			offset += len(line)
		}
	}
}

func countLines(data []byte) int {
	return bytes.Count(bytes.TrimSpace(data), []byte("\n")) + 1
}

func (e *exam) checkMapLine(path string, number int, line string) {
	rest, isEntry := strings.CutPrefix(line, "- `")
	if name, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "`"); isEntry && !e.has(name) {
		e.report(missingSkill, path, number, fmt.Sprintf("the map names %s, which is not installed", name),
			"run `skillpm install` to restore it, or `skillpm map` to drop the line")
	}
}

func (e *exam) checkMentions(path string, number int, line string) {
	for _, match := range mention().FindAllStringSubmatch(strings.Join(strings.Fields(line), " "), -1) {
		name := cmp.Or(match[1:]...)
		if e.has(name) || needsNoFolder(name) {
			continue
		}
		var names []string
		for _, item := range e.items {
			names = append(names, item.Name)
		}
		remedy := "install it, or remove the mention"
		if meant, ok := suggest.Closest(name, names); ok {
			remedy = "did you mean " + meant + "?"
		}
		e.report(missingSkill, path, number, fmt.Sprintf("it names the skill %s, which is in neither the project nor the personal scope", name), remedy)
	}
}
