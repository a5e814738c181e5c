package judge

import (
	"os/exec"

	"github.com/skillpm/skillpm/internal/launcher"
)

// ownGroup makes the command and all that it starts end together.
func ownGroup(command *exec.Cmd) { launcher.CancelWithChildren(command) }

// killGroup has nothing to do, since on Windows nothing is asked first.
func killGroup(*exec.Cmd) {}
