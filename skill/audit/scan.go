package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpm/skillpm/internal/markdown"
	"github.com/skillpm/skillpm/skill"
)

const (
	// maxLine bounds memory: a longer line is judged in pieces.
	maxLine = 64 << 10
	// maxRepeats bounds one rule's findings of one severity in one file, and
	// maxHosts the hosts of one file.
	maxRepeats = 20
	maxHosts   = 500
	maxExcerpt = 120 // characters
)

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, maxLine) }}

// A scan is the audit of one file.
type scan struct {
	path     string
	findings []Finding
	hosts    []Host
}

func (s *scan) file(p *skill.Package, file skill.File) error {
	s.path = file.Path
	where := inProse
	for _, use := range p.Uses {
		if use.File != file.Path {
			continue
		}
		switch use.Capability {
		case skill.HiddenText:
			s.add(ruleNamed(hiddenTextRule), Error, use.Line, use.Detail)
		case skill.RunsHooks, skill.Shell, skill.Plugin:
			// The hooks file has no line here, and is read whole below.
			if use.Line > 0 {
				s.line(strings.NewReplacer("\\\n", " ", "\n", "; ").Replace(use.Detail), use.Line, unasked)
			}
		case skill.Scripts:
			where = inScript
		default:
		}
	}
	if runsUnasked(p, file.Path, where == inScript) {
		where = unasked
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := s.read(content, where); err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}

// runsUnasked reports whether a file defines hooks or servers, or is a script
// that a hook or an inline command names.
func runsUnasked(p *skill.Package, name string, isScript bool) bool {
	if name == p.Manifest.Hooks {
		return true
	}
	if slices.Contains(p.Capabilities, skill.Plugin) && slices.Contains([]string{".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json"}, name) {
		return true
	}
	return isScript && slices.ContainsFunc(p.Uses, func(use skill.Use) bool {
		return (use.Capability == skill.RunsHooks || use.Capability == skill.Shell) && strings.Contains(use.Detail, path.Base(name))
	})
}

func (s *scan) read(content io.Reader, where place) error {
	reader, _ := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	if head, _ := reader.Peek(8 << 10); where == inProse && !skill.IsText(s.path, head) {
		return nil
	}
	var fence, pending string // pending is a line that a backslash continues
	for number, first := 1, 1; ; {
		piece, err := reader.ReadSlice('\n')
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && err != io.EOF && !tooLong {
			return err
		}
		text := pending + strings.TrimRight(string(piece), "\r\n")
		if err == nil {
			number++
		}
		var continued bool
		if pending, continued = strings.CutSuffix(text, `\`); continued && err == nil && len(text) < maxLine {
			continue
		}
		if where <= inExample {
			if fence, where = markdown.FenceAfter(fence, text), inExample; fence == "" {
				where = inProse
			}
		}
		s.line(text, first, where)
		if err == io.EOF {
			return nil
		}
		pending, first = "", number
		if tooLong {
			pending = text[max(0, len(text)-1024):] // so that a match can straddle two pieces
		}
	}
}

func (s *scan) line(text string, number int, where place) {
	lower := strings.ToLower(text)
	s.noteHosts(lower, number, where)
	var hinted uint // a bit for each rule
	keywordIndex().Find([]byte(lower), func(rule, _ int) { hinted |= 1 << rule })
	if hinted == 0 {
		return
	}
	var covered string
	for i, rule := range rules() {
		if hinted&(1<<i) == 0 || rule.id == covered {
			continue
		}
		for _, match := range rule.pattern.FindAllStringIndex(lower, maxRepeats) {
			severity := Warning
			switch {
			case where >= rule.errorFrom:
				severity = Error
			case rule.quotable && isQuoted(lower[:match[0]]):
				severity = Note
			}
			s.add(rule, severity, number, excerpt(text, len([]rune(lower[:match[0]]))))
			covered = rule.covers
		}
	}
}

func (s *scan) add(rule rule, severity Severity, line int, excerpt string) {
	repeats, last := 0, 0
	for i, earlier := range s.findings {
		if earlier.Rule == rule.id && earlier.Severity == severity {
			repeats, last = repeats+1, i
		}
	}
	if repeats < maxRepeats {
		s.findings = append(s.findings, Finding{rule.id, severity, s.path, line, rule.message, excerpt})
	} else {
		s.findings[last].Cause = rule.message + "; the file has more, which are not listed"
	}
}

// isQuoted reports whether a quotation is open at the end of before.
func isQuoted(before string) bool {
	return strings.Count(before, `"`)%2 == 1 || strings.Count(before, "`")%2 == 1 ||
		strings.Count(before, "“") > strings.Count(before, "”") || strings.HasSuffix(before, "'")
}

// excerpt returns the part of a line around the character at index.
func excerpt(line string, index int) string {
	characters := []rune(line)
	start := max(0, min(index-maxExcerpt/4, len(characters)-maxExcerpt))
	end := min(len(characters), start+maxExcerpt)
	text := strings.TrimSpace(string(characters[start:end]))
	if start > 0 {
		text = "…" + text
	}
	if end < len(characters) {
		text += "…"
	}
	return text
}

var (
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:https?|wss?|ftp)://(?:[\w.:%~+$-]*@)?([a-z0-9-]+(?:\.[a-z0-9-]+)+)`)
	})
	fetching = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(download + `\s|\b(?:webfetch|git clone|(?:get|post) https?:)`)
	})
)

func (s *scan) noteHosts(lower string, number int, where place) {
	if !strings.Contains(lower, "://") {
		return
	}
	contacted := where > inProse || fetching().MatchString(lower)
	for _, match := range address().FindAllStringSubmatch(lower, maxHosts) {
		host := Host{match[1], s.path, number, contacted}
		known := slices.ContainsFunc(s.hosts, func(other Host) bool { return other.Name == host.Name && other.Contacted == contacted })
		if !known && !isPlaceholder(host.Name) && len(s.hosts) < maxHosts {
			s.hosts = append(s.hosts, host)
		}
	}
}

// isPlaceholder reports whether a host is this machine, is reserved for
// examples, or only names a schema.
func isPlaceholder(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return slices.ContainsFunc([]string{
		".example.com", ".example.org", ".example.net", ".example", ".invalid", ".test", ".localhost",
		".www.w3.org", ".json-schema.org", ".schemas.openxmlformats.org", ".schemas.microsoft.com",
	}, func(suffix string) bool { return strings.HasSuffix("."+host, suffix) })
}
