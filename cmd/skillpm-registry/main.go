// Skillpm-registry is an OCI registry for Agent Skills, with search and web
// pages. Run "skillpm-registry --help" for its commands.
package main

import (
	"os"

	"github.com/skillpm/skillpm/registry/server/command"
)

func main() {
	os.Exit(command.Main())
}
