package cli

import (
	_ "embed" // for the scripts
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/cmdline"
	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/suggest"
	"github.com/skillpm/skillpm/internal/term"
)

var (
	//go:embed shells/skillpm.bash
	bashScript string
	//go:embed shells/skillpm.zsh
	zshScript string
	//go:embed shells/skillpm.fish
	fishScript string
	//go:embed shells/skillpm.ps1
	powerShellScript string
)

func shellScripts() map[string]string {
	return map[string]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript, "powershell": powerShellScript}
}

func shellNames() []string { return slices.Sorted(maps.Keys(shellScripts())) }

func completionCommand() *cmdline.Command {
	return &cmdline.Command{
		Name:    "completion",
		Args:    "SHELL",
		Summary: "Print a script that makes a shell complete skillpm's commands",
		Details: "It completes commands, flags, their values and the names of installed skills.",
		JSON:    []any{completionResult{}},
		Examples: `# In ~/.bashrc
eval "$(skillpm completion bash)"

# In ~/.zshrc, after compinit
source <(skillpm completion zsh)

# In ~/.config/fish/config.fish
skillpm completion fish | source

# In $PROFILE
skillpm completion powershell | Out-String | Invoke-Expression`,
		Complete: func(*cmdline.Session) ([]string, error) { return shellNames(), nil },
		Run:      action(runCompletion),
	}
}

type completionResult struct {
	Shell  string `json:"shell"`
	Script string `json:"script"`
}

func runCompletion(s *session) error {
	shell := s.Args[0]
	script, ok := shellScripts()[shell]
	if !ok {
		return fault.Usage("there is no completion for %q", shell).Hint("%s", suggest.Hint(shell, shellNames()))
	}
	result := completionResult{shell, script}
	return s.Emit(result, func() { s.Out.Printf("%s", term.Plain.Lines(script)) })
}
