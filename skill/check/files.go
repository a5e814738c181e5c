package check

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/skill"
)

var (
	shellLineEndings  = rule{"script-crlf", Error, "save it with LF line endings, and keep them so with `* text=auto eol=lf` in .gitattributes"}
	scriptLineEndings = rule{"script-crlf", Warning, shellLineEndings.remedy}
	homePath          = rule{"home-path", Warning, "use a path relative to the skill, or ${CLAUDE_SKILL_DIR}"}
)

// homePattern matches somebody's home folder, and a personal install, which is
// only one of the places that a skill may be.
var homePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w./-])((?:/Users/|/home/|[A-Za-z]:\\+Users\\+)([\pL\pN][\pL\pN._-]*)[/\\]|(?:~|\$HOME|\$\{HOME\})/\.claude/skills/([\w-]+)/)`)
})

// standIns are the names that examples give to a user, and folders that are nobody's.
var standIns = []string{"user", "username", "name", "you", "yourname", "your-name", "me", "example", "runner", "shared", "public", "linuxbrew", "claude"}

// checkFiles reads each text file once. One too large to be written by hand is
// read only as far as a document may go.
func (in *inspection) checkFiles() error {
	for _, file := range in.tree.Files {
		data, whole, err := readText(file)
		if err != nil {
			return err
		}
		in.checkScript(file.Path, data, whole)
		in.checkHomePaths(file.Path, data)
		if file.Path == in.main || path.Ext(file.Path) == ".md" && strings.HasPrefix(file.Path, "reference") {
			in.checkReferences(file.Path, string(data))
		}
	}
	return nil
}

// readText returns nothing for a binary file.
func readText(file skill.File) (data []byte, whole bool, err error) {
	contents, err := file.Open()
	if err != nil {
		return nil, false, err
	}
	defer contents.Close()
	buffered := bufio.NewReader(contents)
	head, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if !skill.IsText(file.Path, head) {
		return nil, false, nil
	}
	data, err = io.ReadAll(io.LimitReader(buffered, skill.MaxDocumentBytes+1))
	return data, len(data) <= skill.MaxDocumentBytes, err
}

func (in *inspection) checkScript(name string, data []byte, whole bool) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	shebang := bytes.HasPrefix(first, []byte("#!"))
	shell := slices.Contains([]string{".sh", ".bash", ".zsh"}, path.Ext(name)) || shebang && bytes.HasSuffix(first, []byte("sh\r"))
	// A script that mixes line endings may be carrying data, so only the first line tells.
	if !bytes.HasSuffix(first, []byte("\r")) || !shell && !shebang {
		return
	}
	r, cause := scriptLineEndings, "it has CRLF line endings, so its #! line names a program that does not exist"
	if shell {
		r, cause = shellLineEndings, "it has CRLF line endings, which a shell takes as part of each command"
	}
	fixable := whole && !bytes.Contains(data, []byte{0})
	in.add(r, Finding{File: name, Line: 1, Cause: cause, Fixable: fixable})
	if fixable {
		in.repairs = append(in.repairs, Repair{File: name, lineEndings: true})
	}
}

func (in *inspection) checkHomePaths(name string, data []byte) {
	if !mayNameHome(data) {
		return
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !mayNameHome(line) {
			continue
		}
		switch match := homePattern().FindSubmatch(line); {
		case match == nil:
		case match[2] != nil && !slices.Contains(standIns, strings.ToLower(string(match[2]))):
			in.report(homePath, name, number, "%s is one person's home folder", match[1])
		case match[3] != nil && slices.Contains([]string{in.tree.Folder, in.document.Text("name")}, string(match[3])):
			in.report(homePath, name, number, "%s is not where the skill is when a project installs it", match[1])
		}
	}
}

// mayNameHome is far quicker than homePattern.
func mayNameHome(text []byte) bool {
	return bytes.Contains(text, []byte("Users")) || bytes.Contains(text, []byte("/home/")) || bytes.Contains(text, []byte("/.claude/skills/"))
}
