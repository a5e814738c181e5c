// Package lockfile reads and writes the two files that describe a scope:
// skills.yaml ([Wants]), which says what people asked for, and skills.lock
// ([Lock]), which pins what they got. It works on bytes; the caller does the
// reading and the writing.
//
// The files have different owners. A program owns the lock, so [Lock.Marshal]
// writes it afresh, in one canonical form. People own skills.yaml, so
// [Wants.Marshal] splices each change into the text that was parsed and leaves
// every other byte alone.
//
// Both arrive with a clone, from anybody. Parsing therefore checks the shape
// of each value that could become a path or an argument to git. Whether a
// well-formed source may be used is for the caller to decide.
//
// Both also go through merges. Given a file with git's conflict markers,
// [ParseLock] and [ParseWants] rebuild the two sides, join them skill by
// skill, and set Merged in the result.
package lockfile

// The files' names in a scope.
const (
	LockName  = "skills.lock"
	WantsName = "skills.yaml"
)
