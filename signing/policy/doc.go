// Package policy says what may be installed, and whose signatures are trusted.
// It judges plain facts; establishing them is the caller's job.
//
// A [Policy] is a stack of files: the organisation's, the user's, the
// project's, and any others named. Each is judged alone and all must allow, so
// a file can only ever tighten. Ask [Policy.CheckSource] before contacting a
// source, and [Policy.Check] once the skill is in hand.
//
// [Trust] answers the other question, whether a signer is one that the user
// has named. Trust restricts nothing, and a project has no say in it.
//
// # Sources
//
// A source is given in one spelling, whatever the transport, and with no
// version or ref:
//
//	ghcr.io/acme/skills/notes          an OCI repository
//	github.com/acme/repo/path/in/repo  git
//	example.com/files/notes.zip        a URL
//	local                              any folder or archive on disk
//
// Files match sources with a [Pattern].
package policy
