//go:build !windows

package store

// folderDriver names distribution's driver for a folder on this machine.
const folderDriver = "filesystem"
