// Package token keeps a registry's access tokens.
//
// A token's secret is 130 random bits, shown once. Only its SHA-256 is stored:
// a secret that cannot be guessed needs no slow hash, so checking one costs
// about a microsecond and every request can be checked afresh.
//
// A browser never keeps the secret. It keeps a session key, which is derived
// from the secret by a one-way function and is good for reading pages alone.
// Sessions therefore need no table, work on every replica, and end when their
// token does.
package token

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Everything is the pattern that matches every repository.
const Everything = "**"

// Grant is what the holder of a token may do. In a pattern, * stands for any
// text within one part of a repository's name and ** for any number of parts.
// The zero Grant allows nothing.
type Grant struct {
	Name    string    `json:"name"`
	Pull    []string  `json:"pull"`
	Push    []string  `json:"push"`
	Admin   bool      `json:"admin"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// CanPull reports whether the holder may read a repository.
func (g Grant) CanPull(repository string) bool {
	return matches(g.Pull, repository) || g.CanPush(repository)
}

// CanPush reports whether the holder may publish to a repository.
func (g Grant) CanPush(repository string) bool {
	return g.Admin || matches(g.Push, repository)
}

// Expired reports whether the grant has ended.
func (g Grant) Expired() bool {
	return !g.Expires.IsZero() && !time.Now().Before(g.Expires)
}

func matches(patterns []string, repository string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// A search asks this of every skill, and most tokens read everything.
		return pattern == Everything || doublestar.MatchUnvalidated(pattern, repository)
	})
}

// Token is a grant with the hashes by which its holder is recognised.
type Token struct {
	Grant
	SecretHash  string `json:"secret_hash"`
	SessionHash string `json:"session_hash"`
}

// Set is a registry's tokens.
type Set []Token

// BySecret returns the grant of the live token with that secret.
func (s Set) BySecret(secret string) (Grant, bool) {
	hashed := hash(secret)
	return s.find(func(t Token) bool { return t.SecretHash == hashed })
}

// BySession returns the grant of the live token with that session key.
func (s Set) BySession(key string) (Grant, bool) {
	hashed := hash(key)
	return s.find(func(t Token) bool { return t.SessionHash == hashed })
}

// find need not take constant time: learning a hash does not help to guess a
// random secret.
func (s Set) find(match func(Token) bool) (Grant, bool) {
	i := slices.IndexFunc(s, match)
	if i < 0 || s[i].Expired() {
		return Grant{}, false
	}
	return s[i].Grant, true
}

// SessionKey returns what a browser keeps in place of a secret.
func SessionKey(secret string) string { return hash("session:" + secret) }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
