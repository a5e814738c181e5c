package check

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/skill"
)

var (
	noDocument   = rule{"no-document", Error, "write one, or start with `skillpm init`"}
	documentName = rule{"document-name", Error, "rename it to " + skill.DocumentFile}
)

// documentRules has a rule for each code of [skill.Problem].
var documentRules = []rule{
	{"utf-16", Error, "save it as UTF-8"},
	{"not-utf-8", Error, "save it as UTF-8"},
	{"cr-alone", Error, "save it with LF or CRLF"},
	{"no-frontmatter", Error, "start the file with a name and a description between two lines of ---"},
	{"misplaced-fence", Error, "remove whatever comes before the ---"},
	{"no-closing-fence", Error, "put a line of --- after the last key"},
	{"fence-in-value", Error, "use a dash (—) or fewer hyphens"},
	{"invalid-yaml", Error, "quote the value, and indent its further lines with spaces"},
	{"unquoted-value", Error, "quote the value; other agents and claude.ai need valid YAML"},
	{"duplicate-key", Error, "remove one of them"},
	{"comment-in-value", Error, "quote the value, or move the comment to a line of its own"},
}

// checkDocuments checks that Claude Code reads SKILL.md, and each command and subagent, as meant.
func (in *inspection) checkDocuments() error {
	for _, file := range in.tree.Files {
		if strings.EqualFold(file.Path, skill.DocumentFile) {
			in.main = file.Path
		}
	}
	parts := slices.Concat(in.manifest.Commands, in.manifest.Agents)
	if in.main == "" && len(parts) == 0 && in.manifest.Hooks == "" {
		in.report(noDocument, "", 0, "there is no %s", skill.DocumentFile)
	}
	for _, path := range append([]string{in.main}, parts...) {
		if in.tree.Has(path) {
			if err := in.checkDocument(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *inspection) checkDocument(path string) error {
	data, err := in.tree.ReadFile(path)
	if err != nil {
		return err
	}
	document, repair := skill.ParseDocument(data), Repair{File: path}
	repaired := document
	if len(document.Problems) > 0 {
		if fixed := fixDocument(data); !bytes.Equal(fixed, data) {
			repaired, repair.Data = skill.ParseDocument(fixed), fixed
		}
	}
	for _, problem := range document.Problems {
		r, wanted := ruleFor(problem, document, path == in.main)
		if wanted {
			fixable := !hasProblem(repaired, problem.Code)
			in.add(r, Finding{File: path, Line: problem.Line, Cause: problem.Cause, Fixable: fixable})
		}
	}
	if path == in.main {
		if !document.IsMisread() && !hasProblem(document, "no-frontmatter") {
			in.document = document
		}
		if path != skill.DocumentFile {
			in.add(documentName, Finding{File: path, Cause: "Claude Code loads only a file named " + skill.DocumentFile, Fixable: true})
			repair.Rename = skill.DocumentFile
		}
	}
	if repair.Data != nil || repair.Rename != "" {
		in.repairs = append(in.repairs, repair)
	}
	return nil
}

func ruleFor(problem skill.Problem, document *skill.Document, main bool) (r rule, wanted bool) {
	r = rule{problem.Code, Error, "correct the frontmatter"}
	if i := slices.IndexFunc(documentRules, func(r rule) bool { return r.name == problem.Code }); i >= 0 {
		r = documentRules[i]
	}
	// Only Claude Code reads commands and subagents, and a command needs no frontmatter.
	if !main && problem.Effect != skill.Misread {
		r.severity = Warning
	}
	for _, field := range document.Fields {
		if problem.Code == "comment-in-value" && field.Line == problem.Line && isRemark(field.Value.LineComment) {
			r.severity = Warning
		}
	}
	return r, main || problem.Code != "no-frontmatter"
}

// isRemark tells "# a comment", which may be meant as one, from "#12".
func isRemark(comment string) bool { return strings.HasPrefix(comment, "# ") }

func hasProblem(document *skill.Document, code string) bool {
	return slices.ContainsFunc(document.Problems, func(problem skill.Problem) bool { return problem.Code == code })
}
