package check

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/markdown"
	"github.com/skillpm/skillpm/skill"
)

var (
	outsideReference  = rule{"outside-reference", Warning, "copy the file into the skill, or make its skill a dependency"}
	danglingReference = rule{"dangling-reference", Warning, "add the file, or correct the path"}
	pluginRoot        = rule{"plugin-root", Warning, "move the file into the skill, and use ${CLAUDE_SKILL_DIR}"}
)

type referencePatterns struct {
	codeSpan, link, skillDir, bundled *regexp.Regexp
}

var patterns = sync.OnceValue(func() referencePatterns {
	const file = `[\pL\pN_./-]*[\pL\pN_-]\.[A-Za-z]\w{0,4}`
	return referencePatterns{
		codeSpan: regexp.MustCompile("`[^`]*`"),
		link:     regexp.MustCompile(`\]\((?:<([^<>]+)>|([^()\s]+))(?:\s+"[^"]*")?\)`),
		skillDir: regexp.MustCompile(`\$\{CLAUDE_SKILL_DIR\}/(` + file + `)\b`),
		// The folders that the specification suggests. Any other path in backticks is likelier the user's project's.
		bundled: regexp.MustCompile("`(?:\\./)?((?:scripts|references|assets)/" + file + ")`"),
	}
})

// checkReferences follows the links in a Markdown file that an agent is sent to read.
func (in *inspection) checkReferences(name, text string) {
	p, number, fence := patterns(), 0, ""
	if before, _, found := strings.Cut(text, "${CLAUDE_PLUGIN_ROOT}/"); found {
		in.report(pluginRoot, name, 1+strings.Count(before, "\n"), "${CLAUDE_PLUGIN_ROOT} is set only for a skill inside a plugin")
	}
	for line := range strings.Lines(text) {
		number++
		for _, match := range p.skillDir.FindAllStringSubmatch(line, -1) {
			in.checkTarget(name, number, ".", match[1])
		}
		// Links in code blocks are examples. Most other lines have none, and need no pattern to tell.
		if fence = markdown.FenceAfter(fence, line); fence != "" || !strings.ContainsAny(line, "]`") {
			continue
		}
		for _, match := range p.link.FindAllStringSubmatch(p.codeSpan.ReplaceAllString(line, ""), -1) {
			target, err := url.Parse(match[1] + match[2])
			if err == nil && target.Scheme == "" && target.Host == "" && isRelativeFile(target.Path) {
				in.checkTarget(name, number, path.Dir(name), target.Path)
			}
		}
		for _, match := range p.bundled.FindAllStringSubmatch(line, -1) {
			if name == in.main && !strings.Contains(line, "]("+match[1]) {
				in.checkTarget(name, number, ".", match[1])
			}
		}
	}
}

// isRelativeFile passes over placeholders, such as (url) and ({path}).
func isRelativeFile(target string) bool {
	return strings.ContainsAny(target, "./") && !strings.ContainsAny(target, "{}<>$*~…") && !path.IsAbs(target) && !strings.Contains(target, "...")
}

func (in *inspection) checkTarget(name string, line int, base, written string) {
	target := path.Join(base, norm.NFC.String(written))
	if under("..", target) {
		// A dependency is installed beside the skill.
		for dependency := range in.manifest.Dependencies {
			if under("../"+path.Base(dependency), target) {
				return
			}
		}
		in.report(outsideReference, name, line, "%s is outside the skill's folder, so it is not installed with it", written)
		return
	}
	// The files are sorted, so those in a folder start where its name and a slash would stand.
	files := in.tree.Files
	i, _ := slices.BinarySearchFunc(files, target+"/", func(f skill.File, folder string) int { return strings.Compare(f.Path, folder) })
	if target == "." || in.tree.Has(target) || in.tree.Has(path.Clean(written)) || i < len(files) && under(target, files[i].Path) {
		return
	}
	if in.isFull(danglingReference) {
		return
	}
	for _, omission := range in.tree.LeftOut {
		if under(omission.Path, target) {
			in.report(danglingReference, name, line, "%s is left out of the package (%s)", written, omission.Reason)
			return
		}
	}
	for _, file := range files {
		if strings.EqualFold(file.Path, target) {
			in.report(danglingReference, name, line, "%s is spelled %s, and case matters on Linux", written, file.Path)
			return
		}
	}
	in.report(danglingReference, name, line, "%s is not in the skill", written)
}

func under(parent, child string) bool { return child == parent || strings.HasPrefix(child, parent+"/") }
