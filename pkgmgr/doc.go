// Package pkgmgr is skillpm as a Go API: each command is a method of [Manager].
//
// Methods return plain values and never print. Those that change a scope
// return a [Plan], which says what would change and does nothing until it is
// applied.
//
// # How a plan is made
//
// There is one kind of plan: bring the scope in line with skills.yaml. Install,
// Update, Remove, Import and Map only edit what is wanted, and mark the skills
// that they are about. Each skill is a member (member.go), which the planner
// (planner.go) takes through five steps:
//
//	pin      decide what it is to be: by the lock (pin.go, follow.go), by its
//	         source (locate.go), or by the resolver (catalog.go)
//	load     fetch it, check it against its pin, its signature and the policy
//	         (load.go), and build its files in the transaction (site.go)
//	place    compare what is on disk with what skillpm put there, so that
//	         nothing of the user's is replaced (place.go)
//	consent  ask about new capabilities and signers (consent.go)
//	edit     stage skills.yaml, the lock, settings.json and CLAUDE.md (edit.go)
//
// A member that is already in place is hashed, and not loaded. [Plan.Apply] then
// commits the transaction. VerifyScope, Outdated and Diff run some of the same
// steps with no transaction.
package pkgmgr
