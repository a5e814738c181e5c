package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// A page is a Markdown file of the manual.
type page struct {
	headings []string
	prose    string
	blocks   []codeBlock
}

type codeBlock struct {
	heading  string // of the section that it is in
	language string
	file     string // from title="PATH" after the language
	text     string
}

func readPage(path string) (page, error) {
	data, err := os.ReadFile(path)
	var p page
	var open *codeBlock
	heading := ""
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\r\n", "\n")) {
		info, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			language, title, _ := strings.Cut(info, " title=")
			open = &codeBlock{heading: heading, language: language, file: strings.Trim(title, `"`)}
		case fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line
		case strings.HasPrefix(line, "#"):
			heading = strings.TrimSpace(strings.TrimLeft(line, "#"))
			p.headings = append(p.headings, heading)
		default:
			p.prose += line
		}
	}
	return p, err
}

// A step is a command of the manual, and the output that is shown for it.
type step struct{ command, output string }

// steps returns every line of an sh block, and those after a prompt in a console block.
func (b codeBlock) steps() []step {
	var steps []step
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
		command, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		switch {
		case b.language == "sh" && command != "", b.language == "console" && prompted:
			steps = append(steps, step{command: command})
		case b.language == "console" && len(steps) > 0:
			steps[len(steps)-1].output += line
		}
	}
	return steps
}

// manual returns every page by its path.
func manual(t *testing.T) map[string]page {
	t.Helper()
	pages := map[string]page{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			if pages[path], err = readPage(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	return pages
}

// Some commands need a service that a test cannot have, so no script follows
// them. Their flags at least must exist.
func TestEveryCommandInTheManualIsValid(t *testing.T) {
	for _, p := range manual(t) {
		for _, block := range p.blocks {
			for _, step := range block.steps() {
				command, _, _ := strings.Cut(" "+step.command, " #")
				if !strings.HasPrefix(command, " docker ") { // where skillpm-registry names an image
					checkInvocations(t, command)
				}
			}
		}
	}
}

func TestEveryLinkInTheManualResolves(t *testing.T) {
	pages := manual(t)
	links := regexp.MustCompile(`\]\(([^):]+)\)`)
	unlinked := map[string]bool{}
	for path := range pages {
		unlinked[path] = filepath.Base(path) != "README.md"
	}
	for path, p := range pages {
		for _, link := range links.FindAllStringSubmatch(p.prose, -1) {
			file, fragment, _ := strings.Cut(link[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, file)
			} else if fragment != "" && !slices.ContainsFunc(pages[target].headings, func(h string) bool { return anchor(h) == fragment }) {
				t.Errorf("%s links to %s, which is no heading", path, link[1])
			}
			if filepath.Base(path) == "README.md" {
				delete(unlinked, target)
			}
		}
	}
	for path, lost := range unlinked {
		if lost {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
