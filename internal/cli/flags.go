package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/pkgmgr"
	"github.com/skillpm/skillpm/pkgmgr/scope"
)

// withScope adds the flags that choose a scope; [session.inScope] reads them.
func withScope(flags ...cli.Flag) []cli.Flag {
	return append(flags,
		cmdline.Choice(&cli.StringFlag{Name: "scope", Usage: "the `SCOPE` to work on", DefaultText: "project"}, "project", "personal", "claude-ai"),
		globalFlag(),
		&cli.StringFlag{Name: "dir", Usage: "the `DIR` of the claude-ai scope", DefaultText: scope.DefaultExportDir},
	)
}

func globalFlag() cli.Flag {
	return &cli.BoolFlag{Name: "global", Aliases: []string{"g"}, Usage: "short for --scope personal"}
}

// namesScope reports whether any flag of [withScope] was given.
func (s *session) namesScope() bool {
	return slices.ContainsFunc([]string{"scope", "global", "dir"}, s.Flags.IsSet)
}

// inScope returns the Manager, and the scope that the flags chose.
func (s *session) inScope() (*pkgmgr.Manager, scope.Choice, error) {
	choice := scope.Choice{Kind: scope.Kind(s.Flags.String("scope")), Dir: s.Flags.String("dir")}
	switch global := s.Flags.Bool("global"); {
	case global && choice.Kind != "" && choice.Kind != scope.Personal:
		return nil, choice, exclusive("-g", "--scope "+string(choice.Kind))
	case global:
		choice.Kind = scope.Personal
	case choice.Kind == "":
		choice.Kind = scope.Project
	}
	if choice.Dir != "" && choice.Kind != scope.ClaudeAI {
		return nil, choice, fault.Usage("--dir is the folder of the claude-ai scope").Hint("add --scope claude-ai, or leave --dir out")
	}
	manager, err := s.manager()
	return manager, choice, err
}

// lockedNames completes an argument with the skills of the chosen scope.
func lockedNames(s *cmdline.Session) ([]string, error) {
	manager, choice, err := (&session{Session: s}).inScope()
	if err != nil {
		return nil, err
	}
	return manager.LockedNames(choice)
}

// exclusive is the error for two things on a command line that rule each other out.
func exclusive(one, other string) error {
	return fault.Usage("%s and %s cannot go together", one, other).Hint("leave one out")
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
