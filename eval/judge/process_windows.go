package judge

import (
	"os/exec"
	"strconv"
)

// ownGroup makes the command and all that it starts end together. From npm,
// Claude Code is the child of a batch file, and would outlive it.
func ownGroup(command *exec.Cmd) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}

// killGroup has nothing to do, as taskkill does not ask first.
func killGroup(*exec.Cmd) {}
