package doctor

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/ospath"
	"github.com/skillpm/skillpm/skill/check"
)

const memoryIndex = "MEMORY.md"

var (
	missingNote   = rule{"missing-note", check.Warning}
	unindexedNote = rule{"unindexed-note", check.Warning}
	longIndex     = rule{"long-memory-index", check.Warning}
)

var noteLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\]\(<?([^()<>#:]+\.md)(?:#[^)]*)?>?\)`) })

// checkMemory compares the index of Claude Code's auto memory, which is all
// that a session starts with, to the notes beside it.
func (e *exam) checkMemory() {
	if e.Project == "" {
		return
	}
	dir := e.memoryDir()
	index := filepath.Join(dir, memoryIndex)
	data, _ := e.read(index)
	if lines := countLines(data); lines > maxLines {
		e.report(longIndex, index, maxLines+1, fmt.Sprintf("it has %d lines, and Claude Code reads the first %d", lines, maxLines), "merge or remove old notes")
	}
	text, number := norm.NFC.String(string(data)), 0
	for line := range strings.Lines(text) {
		number++
		for _, link := range noteLink().FindAllStringSubmatch(line, -1) {
			note := filepath.FromSlash(unescape(link[1]))
			if filepath.IsLocal(note) && !strings.HasPrefix(note, "~") && !exists(filepath.Join(dir, note)) {
				e.report(missingNote, index, number, fmt.Sprintf("it lists %s, which is not there", link[1]), "remove the line")
			}
		}
	}
	for _, note := range e.peek(dir) {
		if note.isDir || note.name == memoryIndex || filepath.Ext(note.name) != ".md" {
			continue
		}
		if name := norm.NFC.String(note.name); !namesFile(text, name) && !namesFile(text, url.PathEscape(name)) {
			e.report(unindexedNote, note.path, 0, memoryIndex+" does not list this note, so a session does not start out knowing of it",
				fmt.Sprintf("add a line such as `- [Title](%s)` to %s, or delete the note", note.name, memoryIndex))
		}
	}
}

func unescape(link string) string {
	if name, err := url.PathUnescape(link); err == nil {
		return name
	}
	return link
}

// namesFile reports whether text holds name whole, and not as the end of a longer one.
func namesFile(text, name string) bool {
	return regexp.MustCompile(`(?:^|[^\pL\pN_.-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, ""))).MatchString(text)
}

// memoryDir returns the project's memory folder. Claude Code names it after the
// repository's path, with a hyphen for each UTF-16 unit that is not an ASCII
// letter or digit. It cuts a long name, and adds a hash.
func (e *exam) memoryDir() string {
	const maxName = 200
	var name []byte
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(repositoryOf(e.Project)))) {
		if '0' <= unit && unit <= '9' || 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	projects := filepath.Join(e.Personal, "projects")
	if len(name) > maxName {
		for _, folder := range e.peek(projects) {
			if strings.HasPrefix(folder.name, string(name[:maxName])+"-") {
				return filepath.Join(folder.path, "memory")
			}
		}
	}
	return filepath.Join(projects, string(name[:min(len(name), maxName)]), "memory")
}

// repositoryOf returns the main working tree of the repository that holds dir,
// whose memory every worktree shares, or else dir.
func repositoryOf(dir string) string {
	if resolved, err := ospath.Real(dir); err == nil {
		dir = resolved
	}
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if git := filepath.Join(above, ".git"); exists(git) {
			link, _ := readFile(git) // in a worktree, a file
			if main, _, ok := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); ok && filepath.IsAbs(main) {
				return filepath.FromSlash(main)
			}
			return above
		}
	}
	return dir
}
