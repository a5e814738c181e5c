// Package buildinfo says which version of skillpm is running.
package buildinfo

import (
	"runtime/debug"
	"strings"
)

// version is set by the linker in release builds; see .goreleaser.yaml.
var version string

// Version returns the release's version, such as "1.2.0". A build from a clone
// has the version that the Go toolchain derived from git, or else "devel".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
