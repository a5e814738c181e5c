package token

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// SessionCookie is the cookie in which a browser keeps its session key.
const SessionCookie = "skillpm_session"

// The reasons for which a request has no grant.
var (
	ErrMissing = errors.New("this registry needs a token")
	ErrInvalid = errors.New("the token is wrong, expired or revoked")
)

// Guard finds out what a request may do.
type Guard struct {
	File *File
	// Public lets anyone read everything. Such a reader's grant has no name.
	Public bool

	adopted atomic.Pointer[Set]
}

// Adopt makes the guard accept these tokens beside its file's, in place of any
// adopted before. It is how a replica honours the writer's tokens.
func (g *Guard) Adopt(tokens Set) { g.adopted.Store(&tokens) }

// Tokens returns every token that the guard accepts.
func (g *Guard) Tokens() (Set, error) {
	own, err := g.File.Load()
	if adopted := g.adopted.Load(); adopted != nil {
		return slices.Concat(own, *adopted), err
	}
	return own, err
}

// Identify returns the grant of a request's token, which may be a bearer token
// or the password of any user name. Only if sessions is true does a browser's
// cookie count, so that no page can be made to write.
func (g *Guard) Identify(r *http.Request, sessions bool) (Grant, error) {
	tokens, err := g.Tokens()
	if err != nil {
		return Grant{}, err
	}
	var grant Grant
	var known bool
	if secret := secretOf(r); secret != "" {
		if grant, known = tokens.BySecret(secret); !known {
			return Grant{}, ErrInvalid
		}
	} else if cookie, err := r.Cookie(SessionCookie); err == nil && sessions {
		grant, known = tokens.BySession(cookie.Value)
	}
	if g.Public {
		grant.Pull = []string{Everything}
	} else if !known {
		return Grant{}, ErrMissing
	}
	return grant, nil
}

func secretOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return strings.TrimSpace(password)
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}
