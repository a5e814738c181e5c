package doctor

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/listing"
)

// Kind says what an Item is.
type Kind string

// The kinds.
const (
	Skill    Kind = "skill"
	Command  Kind = "command"
	Subagent Kind = "subagent"
)

// Item is a skill, command or subagent that Claude Code loads.
type Item struct {
	Kind     Kind   `json:"kind"`
	Name     string `json:"name"`
	Path     string `json:"path"` // of its Markdown file
	Personal bool   `json:"personal"`
	// Listed is true if the model is told of it from the start. Text is then
	// what the model is told.
	Listed bool   `json:"listed"`
	Text   string `json:"text"`

	Document *skill.Document `json:"-"`
	sum      string
}

var (
	incompleteSubagent = rule{"incomplete-subagent", check.Error}
	hidden             = rule{"hidden", check.Warning}
)

// load reads and examines every item, and drops those that do not load.
func (e *exam) load() {
	found := make([][]check.Finding, len(e.items))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(e.items); i += workers {
				found[i] = e.loadItem(e.items[i])
			}
		})
	}
	group.Wait()
	e.findings = append(e.findings, slices.Concat(found...)...)
	e.items = slices.DeleteFunc(e.items, func(item *Item) bool { return item.Document == nil })
}

// loadItem leaves Document nil if Claude Code would pass the item over.
func (e *exam) loadItem(item *Item) []check.Finding {
	data, err := readFile(item.Path)
	if errors.Is(err, errTooLarge) {
		return []check.Finding{tooLarge.at(item.Path, 0, fmt.Sprintf("%v, so Claude Code does not load it", err), "move the detail into other files, and link to them")}
	} else if err != nil {
		return []check.Finding{cannotRead(item.Path, err)}
	}
	document := skill.ParseDocument(data)
	item.Document, item.sum, item.Name = document, skill.Sum(data), norm.NFC.String(item.Name)
	item.Text = listing.Entry{Description: document.Description(), WhenToUse: document.Text("when_to_use")}.Text()
	_, conditional := document.Field("paths")
	item.Listed = item.Kind != Subagent && !document.Bool("disable-model-invocation") && (!conditional || item.Kind == Command)

	findings := e.checkItem(item, data)
	if item.Kind == Subagent {
		if item.Name = document.Text("name"); item.Name == "" || document.Text("description") == "" {
			if !document.IsMisread() && !isReadme(filepath.Base(item.Path)) {
				findings = append(findings, incompleteSubagent.at(item.Path, 1,
					"Claude Code loads a subagent only if it has a name and a description", "add `name:` and `description:` to its frontmatter"))
			}
			item.Document = nil
		}
	}
	return findings
}

// checkItem returns those findings of package check that change how an item
// works here. The rest matter only to someone who publishes it.
func (e *exam) checkItem(item *Item, data []byte) []check.Finding {
	dir, tree := filepath.Dir(item.Path), new(skill.Tree)
	if item.Kind == Skill && !item.Personal {
		// A skill that could not be packed still loads, and its SKILL.md is still checked.
		if whole, err := skill.CollectDir(dir); err == nil {
			tree = whole
		}
	}
	all, err := check.Installed(tree.With(skill.DocumentFile, data))
	if err != nil {
		return []check.Finding{cannotRead(dir, err)}
	}
	var findings []check.Finding
	for _, finding := range all {
		severity, matters := item.weigh(finding)
		if !matters {
			continue
		}
		finding.Severity = severity
		if finding.Fixable = finding.Fixable && item.Kind == Skill; finding.Fixable {
			finding.Remedy = fmt.Sprintf("run `skillpm check --fix %s`", e.argument(dir))
		}
		if finding.File == skill.DocumentFile {
			finding.File = item.Path
		} else {
			finding.File = filepath.Join(dir, filepath.FromSlash(finding.File))
		}
		findings = append(findings, finding)
	}
	return findings
}

func (item *Item) weigh(finding check.Finding) (severity check.Severity, matters bool) {
	for _, problem := range item.Document.Problems {
		if problem.Code == finding.Rule && problem.Code != "no-frontmatter" {
			if problem.Effect == skill.Misread {
				return check.Error, true
			}
			return check.Warning, problem.Effect == skill.CutShort
		}
	}
	switch finding.Rule {
	case "no-frontmatter", "no-description":
		return check.Warning, item.Kind == Skill
	case "unknown-key": // only a slip for a real key loses anything
		return check.Warning, item.Kind != Subagent && strings.HasPrefix(finding.Remedy, "did you mean")
	case "home-path":
		return check.Warning, !item.Personal
	}
	return check.Warning, slices.Contains([]string{"swallowed-word", "not-boolean", "long-listing", "script-crlf"}, finding.Rule)
}

// dropHidden removes each item that loses its name to another. A skill beats a
// command, and of two of those, the personal one wins. A project's subagent
// beats a personal one, which is what people expect.
func (e *exam) dropHidden() {
	rank := func(item *Item) int {
		if item.Kind == Subagent && item.Personal {
			return 3
		}
		return slices.Index([]Kind{Skill, Command, Subagent}, item.Kind)
	}
	slices.SortStableFunc(e.items, func(a, b *Item) int { return rank(a) - rank(b) })

	type key struct {
		name     string
		subagent bool
	}
	winners := make(map[key]*Item)
	e.items = slices.DeleteFunc(e.items, func(item *Item) bool {
		name := key{item.Name, item.Kind == Subagent}
		winner, taken := winners[name]
		switch {
		case !taken:
			winners[name] = item
		case winner.sum == item.sum, item.Kind == Subagent && winner.Personal != item.Personal:
		default:
			e.report(hidden, item.Path, 0, fmt.Sprintf("the %s in %s has the same name, and hides this %s", winner.Kind, e.display(winner.Path), item.Kind),
				"rename or remove one of them")
		}
		return taken
	})
}

// has reports whether a skill or command of that name loads.
func (e *exam) has(name string) bool {
	name = norm.NFC.String(name)
	return slices.ContainsFunc(e.items, func(item *Item) bool { return item.Kind != Subagent && item.Name == name })
}
