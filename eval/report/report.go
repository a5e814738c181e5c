// Package report writes the results of trigger evals as files: a page for people,
// and JUnit XML for CI systems.
package report

import (
	_ "embed"
	"encoding/xml"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/skillpm/skillpm/eval"
)

//go:embed page.html
var page string

// A Run is the results of one command.
type Run struct {
	Reports []eval.Report
	Cost    eval.Cost
	History []eval.Iteration // the descriptions that tuning tried
}

// HTML writes a page that needs no other file, and runs no script.
func (r Run) HTML(w io.Writer) error {
	parsed, err := template.New("page").Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(w, r)
}

type testSuite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Failure *remark `xml:"failure"`
	Skipped *remark `xml:"skipped"`
}

type remark struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit writes a test suite for each skill, with a test for each case.
func (r Run) JUnit(w io.Writer) error {
	var document struct {
		XMLName xml.Name    `xml:"testsuites"`
		Suites  []testSuite `xml:"testsuite"`
	}
	for _, report := range r.Reports {
		suite := testSuite{Name: report.Skill, Failures: report.Summary.Failed, Skipped: len(report.NotScored)}
		for _, result := range report.Results {
			test := testCase{Name: result.Query, Class: report.Skill}
			if !result.Pass {
				message := fmt.Sprintf("%s, and triggered in %d of %d runs", result.Expectation(), result.Triggers, result.Runs)
				test.Failure = &remark{message, strings.Join(result.Hints(), "\n")}
			}
			suite.Cases = append(suite.Cases, test)
		}
		for _, c := range report.NotScored {
			suite.Cases = append(suite.Cases, testCase{Name: c.Query, Class: report.Skill, Skipped: &remark{Message: "a slash command never reaches the model"}})
		}
		suite.Tests = len(suite.Cases)
		document.Suites = append(document.Suites, suite)
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
