// Package skill is the format of an Agent Skill and of its package.
//
// Every skill, wherever it is stored, is read in the same three steps:
//
//	Folder  --Collect-->  Tree  --Inspect-->  Package
//
// A [Folder] is anything with files in it: a directory, an archive, a git
// commit. [Find] lists the skills in one. [Collect] applies the rules of the
// format to one of them, and gives a [Tree]: the files that belong to the
// skill, under paths that are safe on every system. [Inspect] reads each of
// those files once, and gives a [Package]: the skill's name, version, content
// hash and capabilities. [Extract] does the same while copying the files.
//
// [WriteArchive] turns a Tree into a .skill file and [OpenArchive] turns one
// back into a Folder, so packing and unpacking obey one set of rules.
package skill

// The files that make a folder a package.
const (
	DocumentFile = "SKILL.md"
	ManifestFile = "skillpm.yaml"
)

// Limits on one skill, counted on the bytes really read.
const (
	MaxBytes         = 128 << 20
	MaxFiles         = 5000
	MaxHooks         = 100 // entries in a hooks file
	MaxDepth         = 32
	MaxDocumentBytes = 1_000_000 // Claude Code ignores a larger SKILL.md
)

// StateFolder is where skillpm keeps a scope's working files. It is never part
// of a skill.
const StateFolder = ".skillpm"
