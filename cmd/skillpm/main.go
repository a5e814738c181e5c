// Skillpm is a package manager for Agent Skills. Run "skillpm --help" for its
// commands.
package main

import (
	"os"

	"github.com/skillpm/skillpm/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
