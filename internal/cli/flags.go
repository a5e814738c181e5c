package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// outputFlags are the flags that every command has.
func outputFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "json", Usage: "print the result, or the error, as JSON"},
		&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print only warnings and errors"},
		&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "say more about each step"},
	}
}

// withScope adds the flags that choose a scope; [session.scopeChoice] reads them.
func withScope(flags ...cli.Flag) []cli.Flag {
	return append(flags,
		choice("scope", "the `SCOPE` to work on", "project", "project", "personal", "claude-ai"),
		&cli.BoolFlag{Name: "global", Aliases: []string{"g"}, Usage: "short for --scope personal"},
		&cli.StringFlag{Name: "dir", Usage: "the `DIR` of the claude-ai scope", DefaultText: scope.DefaultExportDir},
	)
}

// scopeChoice returns the name of the scope that the flags chose, and --dir.
func (s *session) scopeChoice() (name, dir string, err error) {
	name, dir = s.flags.String("scope"), s.flags.String("dir")
	switch global := s.flags.Bool("global"); {
	case global && name != "" && name != "personal":
		return "", "", fault.Usage("-g means --scope personal, but --scope is %s", name).Hint("leave one out")
	case global:
		name = "personal"
	case name == "":
		name = "project"
	}
	if dir != "" && name != "claude-ai" {
		return "", "", fault.Usage("--dir is the folder of the claude-ai scope").Hint("add --scope claude-ai, or leave --dir out")
	}
	return name, dir, nil
}

// policyFlag and offlineFlag reach the Manager through [session.manager].
func policyFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "policy", Usage: "also obey the policy in `FILE`"}
}

func offlineFlag() cli.Flag {
	return &cli.BoolFlag{Name: "offline", Usage: "use only the cache, and send no request"}
}

// skillFlag is read by [session.selection].
func skillFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "skill", Aliases: []string{"s"}, Usage: "choose the skill with this `NAME` or path, where SOURCE holds several"}
}

// yesFlag is read by [session.mayAsk]. It agrees to nothing, since consent has
// to name what it is for.
func yesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "ask nothing; consent still needs --allow or --accept-signer"}
}

// A choiceFlag is a string flag whose value is one of a few words, which help
// lists and the shell completes.
type choiceFlag struct {
	*cli.StringFlag
	choices []string
}

func choice(name, usage, fallback string, choices ...string) cli.Flag {
	flag := &cli.StringFlag{Name: name, Usage: usage, DefaultText: fallback, Action: func(_ *cli.Context, value string) error {
		if slices.Contains(choices, value) {
			return nil
		}
		return fault.Usage("--%s cannot be %q", name, value).Hint("%s", didYouMean(value, choices, "use "+oneOf(choices)))
	}}
	return &choiceFlag{flag, choices}
}

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool {
	described, ok := flag.(cli.DocGenerationFlag)
	return ok && described.TakesValue()
}

func repeats(flag cli.Flag) bool {
	list, ok := flag.(cli.DocGenerationSliceFlag)
	return ok && list.IsSliceFlag()
}

// dashed spells a flag's name as it is typed.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
