// Package launcher stops a program that is started by way of another.
//
// Windows has no exec, so the git.exe on PATH, like the claude.cmd that npm
// installs, starts the real program and waits for it. Killing the launcher
// alone would leave that program at work, with its files open.
package launcher

import (
	"os/exec"
	"runtime"
	"strconv"
)

// CancelWithChildren makes the end of a command's context also end, on Windows,
// the processes that the command has started. Elsewhere it changes nothing.
func CancelWithChildren(command *exec.Cmd) {
	if runtime.GOOS != "windows" {
		return
	}
	command.Cancel = func() error {
		if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run() != nil {
			return command.Process.Kill()
		}
		return nil
	}
}
