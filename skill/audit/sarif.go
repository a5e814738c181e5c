package audit

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/skill"
)

// Log is a SARIF 2.1.0 log, ready for encoding/json.
type Log struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	Rule      string           `json:"ruleId"`
	Level     Severity         `json:"level"`
	Message   sarifText        `json:"message"`
	Locations [1]sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns the reports as one log from the given version of skillpm.
// Capabilities and contacted hosts are results of the level "note".
func SARIF(version string, reports []*Report) Log {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "skillpm", version
	driver.Rules = []sarifRule{{"capability", sarifText{"uses a capability"}}, {"host", sarifText{"contacts a host"}}}
	for _, rule := range rules() {
		driver.Rules = append(driver.Rules, sarifRule{rule.id, sarifText{rule.message}})
	}
	// SARIF reads brackets in a message as a link, and braces as a placeholder.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, report := range reports {
		add := func(rule string, level Severity, file string, line int, message, detail string) {
			if detail != "" {
				message += ": " + detail
			}
			result := sarifResult{Rule: rule, Level: level, Message: sarifText{plain.Replace(report.Name + " " + message)}}
			result.Locations[0].Physical.Artifact.URI = uri(report.Dir, file)
			result.Locations[0].Physical.Region.StartLine = max(line, 1)
			run.Results = append(run.Results, result)
		}
		for _, finding := range report.Findings {
			add(finding.Rule, finding.Severity, finding.File, finding.Line, finding.Cause, finding.Excerpt)
		}
		for _, use := range report.Uses {
			if use.Capability != skill.HiddenText { // a finding already
				add("capability", Note, use.File, use.Line, "has the capability "+string(use.Capability), use.Detail)
			}
		}
		for _, host := range report.Hosts {
			if host.Contacted {
				add("host", Note, host.File, host.Line, "contacts "+host.Name, "")
			}
		}
	}
	return Log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

func uri(dir, file string) string {
	address := url.URL{Path: path.Join(filepath.ToSlash(dir), file)}
	if filepath.IsAbs(dir) {
		address.Scheme, address.Path = "file", path.Join("/", address.Path)
	}
	return address.String()
}
