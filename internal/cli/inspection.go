package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/term"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// A factSheet is a table of labelled facts, in which an empty one takes no row.
type factSheet struct{ *term.Table }

func (f factSheet) add(label string, style term.Style, values ...string) {
	for _, value := range values {
		if value != "" {
			f.Row(term.Dim.Text(label), style.Text(value))
			label = ""
		}
	}
}

// printInspection is the report of info and verify.
func (s *session) printInspection(i *pkgmgr.Inspection) {
	s.Out.Printf("%s\n", term.Bold.Text(strings.TrimSpace(i.Name+" "+i.Version)))
	if i.Description != "" {
		s.Out.Printf("%s\n", oneLine(i.Description))
	}
	s.Out.Printf("\n")

	sheet := factSheet{s.Out.Table()}
	sheet.add("Source", term.Plain, joinFacts(" at ", i.Source, i.Commit))
	sheet.add("Digest", term.Plain, i.Manifest)
	sheet.add("Content", term.Plain, fmt.Sprintf("%s (%s, %s)", i.Content, count(len(i.Files), "file"), byteSize(i.Size)))
	s.addSigners(sheet, i)
	if release := i.Release; release != nil {
		sheet.add("Built from", term.Plain, describeOrigin(release))
		sheet.add("Built by", term.Plain, release.Builder)
		sheet.add("CI attests", term.Plain, joinFacts(" at ", i.Workflow.Repository, i.Workflow.Commit), i.Workflow.Run)
		sheet.add("Evals", term.Plain, describeEvals(release.Evals, s.Verbose)...)
	}
	sheet.add("Can", term.Plain, s.describeUses(i.Uses)...)
	var needs []string
	for _, need := range i.Dependencies {
		needs = append(needs, cmp.Or(need.Repository, need.Name)+" "+need.Range)
	}
	sheet.add("Needs", term.Plain, needs...)
	var brings []string
	for _, dependency := range i.Brings {
		verdict := "not verified"
		if dependency.Verified {
			verdict = "verified"
		}
		brings = append(brings, dependency.Name+" "+dependency.Version+", "+verdict)
	}
	sheet.add("Brings", term.Plain, brings...)
	sheet.add("Versions", term.Plain, s.few(i.Versions))
	switch {
	case i.Refusal != nil:
		sheet.add("Policy", term.Red, i.Refusal.Error())
	case len(i.Policies) > 0:
		sheet.add("Policy", term.Green, "allowed by "+strings.Join(i.Policies, ", "))
	default:
		sheet.add("Policy", term.Plain, "none applies")
	}
	if s.Verbose {
		sheet.add("Files", term.Plain, i.Files...)
	}
	sheet.Print()
}

func (s *session) addSigners(sheet factSheet, i *pkgmgr.Inspection) {
	add := func(label string, parties ...pkgmgr.Party) {
		for _, party := range parties {
			if party.TrustedAs == "" {
				sheet.add(label, term.Yellow, party.String()+", not trusted")
			} else {
				sheet.add(label, term.Green, party.String()+", trusted as "+party.TrustedAs)
			}
		}
	}
	if i.Signer == nil {
		sheet.add("Signer", term.Yellow, "unsigned")
	} else {
		add("Signer", *i.Signer)
	}
	add("Also signed", i.Cosigners...)
	add("Approver", i.Approvers...)
	if yank := i.Yank; yank != nil {
		when := fmt.Sprintf("on %s by %s", yank.Time.Format(time.DateOnly), cmp.Or(yank.By.TrustedAs, yank.By.String()))
		sheet.add("Yanked", term.Red, joinFacts(": ", when, yank.Reason))
	}
}

func describeOrigin(release *signing.Release) string {
	origin := cmp.Or(joinFacts(" at ", release.Repository, release.Commit), "no git commit")
	if release.Dirty {
		origin += ", with uncommitted changes"
	}
	return origin
}

func describeEvals(evals signing.Evals, withCases bool) []string {
	switch {
	case evals.Skipped != "":
		return []string{"skipped: " + evals.Skipped}
	case evals.Exempt:
		return []string{"exempt: the publisher says that the model cannot invoke it"}
	case len(evals.Cases) == 0:
		return []string{"none"}
	}
	lines := []string{
		fmt.Sprintf("%s passed; the author's threshold is %.4g%%", evals, 100*evals.Threshold),
		fmt.Sprintf("judged by %s through the %s judge (version %s)", evals.Model, evals.Judge, evals.JudgeVersion),
	}
	if !evals.Anthropic {
		lines[1] += ", not at Anthropic"
	}
	labelled := 0
	for _, trial := range evals.Cases {
		if trial.Origin != "" {
			labelled++
		}
		if withCases {
			wish := "should not"
			if trial.ShouldTrigger {
				wish = "should trigger"
			}
			lines = append(lines, fmt.Sprintf("%s  %d/%d  %-14s  %s", mark(trial.Passed()), trial.Triggers, trial.Runs, wish, trial.Query))
		}
	}
	if labelled > 0 {
		lines[0] += "; " + count(labelled, "case") + " model-labelled"
	}
	return lines
}

// describeUses gives each capability a line, with the first places that use it.
func (s *session) describeUses(uses []skill.Use) []string {
	var lines []string
	for _, capability := range skill.Capabilities() {
		var places []string
		for _, use := range uses {
			if use.Capability == capability {
				places = append(places, place(use.File, use.Line))
			}
		}
		if len(places) > 0 {
			lines = append(lines, fmt.Sprintf("%s (%s)", capability, s.few(slices.Compact(places))))
		}
	}
	if lines == nil {
		return []string{"only give instructions"}
	}
	return lines
}

// joinFacts joins those that are known.
func joinFacts(separator string, facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), separator)
}
