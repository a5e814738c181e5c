//go:build !windows

package judge

import (
	"os/exec"
	"syscall"
)

// ownGroup makes the command and all that it starts end together. They are first
// asked to, because Claude Code may be writing its own files. After SIGTERM, but
// not after SIGINT, it would still send its next request.
func ownGroup(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGINT) }
}

// killGroup ends whatever the finished command left running.
func killGroup(command *exec.Cmd) {
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
}
