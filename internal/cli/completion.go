package cli

import (
	_ "embed" // for the scripts
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fault"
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

func completionCommand() *command {
	return &command{
		name:    "completion",
		args:    "SHELL",
		summary: "Print a script that makes a shell complete skillpm's commands",
		details: "It completes commands, flags, their values and the names of installed skills.",
		json:    "{shell, script}",
		examples: []example{
			{`eval "$(skillpm completion bash)"`, "In ~/.bashrc"},
			{"source <(skillpm completion zsh)", "In ~/.zshrc, after compinit"},
			{"skillpm completion fish | source", "In ~/.config/fish/config.fish"},
			{"skillpm completion powershell | Out-String | Invoke-Expression", "In $PROFILE"},
		},
		run: runCompletion,
	}
}

func runCompletion(s *session) error {
	shell := s.args[0]
	script, ok := shellScripts()[shell]
	if !ok {
		return fault.Usage("there is no completion for %q", shell).Hint("use %s", oneOf(shellNames()))
	}
	result := struct {
		Shell  string `json:"shell"`
		Script string `json:"script"`
	}{shell, script}
	return s.emit(result, func() { s.out.Printf("%s", term.Plain.Lines(script)) })
}
