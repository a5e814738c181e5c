package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// The scripts in shells/ know nothing of skillpm. At each Tab they run
//
//	skillpm __complete WORD… --word=CURRENT
//
// and read a candidate a line, with a tab before its description, or the one
// line ":files" if the shell should complete a path. CURRENT is part of a flag
// because PowerShell drops an empty argument.
const completeWord = "__complete"

// A candidate is one way to finish the word under the cursor.
type candidate struct {
	word, description string
}

func (s *session) complete(words []string) {
	if len(words) == 0 {
		return
	}
	last := len(words) - 1
	current := strings.TrimPrefix(words[last], "--word=")
	candidates, files := s.candidates(sortWords(rootCommand(), words[:last]), current)
	if files {
		s.out.Printf(":files\n")
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate.word, current) {
			s.out.Printf("%s\t%s\n", candidate.word, candidate.description)
		}
	}
}

func (s *session) candidates(call invocation, current string) (candidates []candidate, files bool) {
	if last := len(call.flags) - 1; last >= 0 && !call.flags[last].hasValue {
		if flag := call.lookUp(call.flags[last].name); takesValue(flag) {
			return flagValues(flag, "")
		}
	}
	switch name, _, hasValue := strings.Cut(current, "="); {
	case strings.HasPrefix(current, "-") && hasValue:
		return flagValues(call.lookUp(strings.TrimLeft(name, "-")), name+"=")
	case strings.HasPrefix(current, "-"):
		for _, flag := range call.command.allFlags() {
			_, usage := describeFlag(flag)
			candidates = append(candidates, candidate{dashed(flag.Names()[0]), usage})
		}
		return append(candidates, candidate{"--help", "show flags and examples"}), false
	case call.command.run == nil:
		for _, child := range call.command.subcommands {
			candidates = append(candidates, candidate{child.name, child.summary})
		}
		return candidates, false
	}
	switch call.command.argumentAt(len(call.args)) {
	case "SHELL":
		return plainCandidates("", shellNames()), false
	case "NAME":
		return plainCandidates("", s.installedNames(call)), false
	case "SOURCE", "DIR", "FILE":
		return nil, true
	}
	return nil, false
}

func flagValues(flag cli.Flag, prefix string) (candidates []candidate, files bool) {
	if choice, ok := flag.(*choiceFlag); ok {
		return plainCandidates(prefix, choice.choices), false
	}
	word := placeholder(flag)
	return nil, word == "FILE" || word == "DIR" || word == "PREFIX"
}

func plainCandidates(prefix string, words []string) []candidate {
	candidates := make([]candidate, len(words))
	for i, word := range words {
		candidates[i].word = prefix + word
	}
	return candidates
}

// installedNames returns the skills of the scope that the line so far chooses,
// by running it as a command of its own. A completion has nowhere to report an
// error, and offers nothing instead.
func (s *session) installedNames(call invocation) (names []string) {
	if call.lookUp("scope") == nil {
		return nil
	}
	call.command = &command{name: completeWord, args: "[NAME…]", flags: call.command.flags, run: func(s *session) error {
		kind, dir, err := s.scopeChoice()
		if err != nil {
			return err
		}
		manager, err := s.manager()
		if err != nil {
			return err
		}
		names, err = manager.LockedNames(scope.Choice{Kind: scope.Kind(kind), Dir: dir})
		return err
	}}
	if s.invoke(call) != nil {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(call.args, name) })
}
