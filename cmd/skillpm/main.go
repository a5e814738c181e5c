// Skillpm is a package manager for Agent Skills. Run "skillpm --help" for its
// commands.
package main

import (
	"os"
	"runtime/debug"

	"github.com/skillpm/skillpm/internal/cli"
)

func main() {
	// Most commands end before a collection would pay for itself.
	debug.SetGCPercent(200)
	os.Exit(cli.Main())
}
