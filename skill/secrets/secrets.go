// Package secrets finds credentials in a skill's files before they are packed.
//
// The patterns, entropy thresholds and exceptions are gitleaks' defaults. They
// are applied here, since importing gitleaks' own engine would link its
// archive, git and report code and slow the start of every command. Unlike that
// engine, this one does not look inside encoded text or archives.
//
// A line that holds [Marker] is never reported, and a [Finding] never holds
// the secret, so it is safe to print.
package secrets

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/zricethezav/gitleaks/v8/config"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Marker declares the line that holds it a false alarm. So does
// "gitleaks:allow", for repositories that run gitleaks too.
const Marker = "skillpm:allow-secret"

const (
	// A file is read in windows. Each looks past its end by the overlap, which is
	// longer than any private key, to see a secret that straddles two.
	window  = 240 << 10
	overlap = 16 << 10

	// A smallFile is searched sooner than its path is tested against the exceptions.
	smallFile = 8 << 10

	// genericRule guesses from a variable's name, so any other rule says more.
	genericRule = "generic-api-key"
)

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, window+overlap) }}

// Finding is the place of something that looks like a credential.
type Finding struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Rule string `json:"rule"` // gitleaks' name for it, such as "github-pat"
}

func (f Finding) String() string { return fmt.Sprintf("%s:%d (%s)", f.File, f.Line, f.Rule) }

// Scan returns the findings in one file, at most one a line, in order. The
// slash-separated path decides which rules apply.
func Scan(path string, content io.Reader) ([]Finding, error) {
	set, err := loadRules()
	if err != nil {
		return nil, err
	}
	isExcused := sync.OnceValue(func() bool { return slices.ContainsFunc(set.allowed, candidate{path: path}.excusedBy) })
	var findings []Finding
	reader, _ := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	for line, done := 1, false; !done; {
		text, err := reader.Peek(window + overlap)
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(text) > smallFile && isExcused() {
			return nil, nil
		}
		own := len(text)
		if !done {
			own = cmp.Or(bytes.LastIndexByte(text[:window], '\n')+1, window)
		}
		found, err := set.search(path, text, own)
		if err != nil {
			return nil, err
		}
		for _, finding := range found {
			finding.Line += line
			findings = append(findings, finding)
		}
		line += bytes.Count(text[:own], []byte("\n"))
		if _, err := reader.Discard(own); err != nil {
			return nil, err
		}
	}
	if len(findings) == 0 || isExcused() {
		return nil, nil
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(vagueness(a), vagueness(b)))
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Line == b.Line }), nil
}

func vagueness(finding Finding) int {
	if finding.Rule == genericRule {
		return 1
	}
	return 0
}

// search returns the secrets that start in text[:own], with lines counted from 0.
func (s *ruleSet) search(path string, text []byte, own int) ([]Finding, error) {
	var findings []Finding
	for i, stretches := range s.stretches(text) {
		line, counted := 0, 0
		for _, part := range stretches {
			if !s.rules[i].mayMatch(text[part.start:part.end]) {
				continue
			}
			rule, err := s.rules[i].compile()
			if err != nil {
				return nil, err
			}
			for _, offset := range s.apply(rule, path, text[part.start:part.end], own-part.start) {
				line, counted = line+bytes.Count(text[counted:part.start+offset], []byte("\n")), part.start+offset
				findings = append(findings, Finding{path, line, rule.RuleID})
			}
		}
	}
	return findings, nil
}

// apply returns the offsets of the rule's secrets that start in text[:own].
func (s *ruleSet) apply(rule config.Rule, path string, text []byte, own int) []int {
	if rule.Path != nil && !rule.Path.MatchString(path) {
		return nil
	}
	if rule.Regex == nil {
		return []int{0} // the file's name is enough
	}
	var offsets []int
	for _, groups := range rule.Regex.FindAllSubmatchIndex(text, -1) {
		start := groups[0]
		if start >= own {
			break
		}
		match := bytes.TrimRight(text[start:groups[1]], "\r\n")
		end := start + len(match)
		rest, _, _ := bytes.Cut(text[end:], []byte("\n"))
		found := candidate{
			path:   path,
			lines:  string(text[bytes.LastIndexByte(text[:start], '\n')+1 : end+len(rest)]),
			match:  string(match),
			secret: secretOf(rule, text, groups),
		}
		switch {
		case strings.Contains(found.lines, Marker), strings.Contains(found.lines, "gitleaks:allow"):
		case rule.Entropy > 0 && entropy(found.secret) <= rule.Entropy:
		case slices.ContainsFunc(s.allowed, found.excusedBy), slices.ContainsFunc(rule.Allowlists, found.excusedBy):
		default:
			offsets = append(offsets, start)
		}
	}
	return offsets
}
