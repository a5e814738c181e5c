package cmdline

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// A shell's completion script need know nothing of the program. At each Tab it runs
//
//	skillpm __complete WORD… --word=CURRENT
//
// and reads a candidate a line, with a tab before its description, or the one
// line ":files" if the shell should complete a path. CURRENT is part of a flag
// because PowerShell drops an empty argument.
const completeWord = "__complete"

// A candidate is one way to finish the word under the cursor.
type candidate struct {
	word, description string
}

func (s *Session) complete(root *Command, words []string) {
	last := len(words) - 1
	current := strings.TrimPrefix(words[last], "--word=")
	candidates, files := s.candidates(sortWords(root, words[:last]), current)
	if files {
		s.Out.Printf(":files\n")
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate.word, current) {
			s.Out.Printf("%s\t%s\n", candidate.word, candidate.description)
		}
	}
}

func (s *Session) candidates(call invocation, current string) (candidates []candidate, files bool) {
	if last := len(call.flags) - 1; last >= 0 && !call.flags[last].hasValue {
		if option := call.lookUp(call.flags[last].name); takesValue(option) {
			return flagValues(option, "")
		}
	}
	argument := call.command.argumentAt(len(call.args))
	switch name, _, hasValue := strings.Cut(current, "="); {
	case strings.HasPrefix(current, "-") && hasValue:
		return flagValues(call.lookUp(strings.TrimLeft(name, "-")), name+"=")
	case strings.HasPrefix(current, "-"):
		for _, option := range call.command.AllFlags() {
			_, usage := Describe(option)
			candidates = append(candidates, candidate{dashed(option.Names()[0]), usage})
		}
		return append(candidates, candidate{"--help", "show flags and examples"}), false
	case call.command.Run == nil:
		for _, child := range call.command.Subcommands {
			candidates = append(candidates, candidate{child.Name, child.Summary})
		}
		return candidates, false
	case argument == "SOURCE" || argument == "DIR" || argument == "FILE":
		return nil, true
	case argument != "" && call.command.Complete != nil:
		return plainCandidates("", s.argumentValues(call)), false
	}
	return nil, false
}

func flagValues(option cli.Flag, prefix string) (candidates []candidate, files bool) {
	if choice, ok := option.(*choiceFlag); ok {
		return plainCandidates(prefix, choice.choices), false
	}
	return nil, option != nil && slices.Contains([]string{"FILE", "DIR", "PREFIX"}, placeholder(option))
}

// argumentValues asks the command, with the flags typed so far. A completion has
// nowhere to report an error, and offers nothing instead.
func (s *Session) argumentValues(call invocation) (words []string) {
	ask := func(s *Session) (err error) {
		words, err = call.command.Complete(s)
		return err
	}
	if call.checkFlags() != nil || s.invoke(call, ask) != nil {
		return nil
	}
	return slices.DeleteFunc(words, func(word string) bool { return slices.Contains(call.args, word) })
}

func plainCandidates(prefix string, words []string) []candidate {
	candidates := make([]candidate, len(words))
	for i, word := range words {
		candidates[i].word = prefix + word
	}
	return candidates
}
