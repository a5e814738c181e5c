package site

import (
	"net/http"
	"strings"
	"time"

	"github.com/skillpm/skillpm/registry/server/token"
)

const (
	signInPath  = "/sign-in"
	signOutPath = "/sign-out"

	sessionLength = 30 * 24 * time.Hour
	maxFormBytes  = 16 << 10
	formTimeout   = 10 * time.Second
)

type signInPage struct {
	Next  string
	Error string
}

// askForToken shows the form in place of the page that was asked for.
func (s *Site) askForToken(v *visit, complaint string) error {
	page, status := signInPage{Next: v.r.URL.RequestURI(), Error: complaint}, http.StatusUnauthorized
	if v.r.URL.Path == signInPath {
		page.Next = localPath(v.r.FormValue("next"))
		if complaint == "" {
			status = http.StatusOK
		}
	}
	// A Basic challenge would make the browser cover the page with its own dialog.
	v.w.Header().Set("WWW-Authenticate", `Bearer realm="skillpm-registry"`)
	return s.render(v, status, "sign-in", "Sign in", page)
}

// submit takes the site's two forms.
func (s *Site) submit(v *visit) error {
	path := v.r.URL.Path
	if v.r.Method != http.MethodPost || path != signInPath && path != signOutPath {
		return &problem{http.StatusMethodNotAllowed, "This address can only be read."}
	}
	if s.origins.Check(v.r) != nil {
		return &problem{http.StatusForbidden, "That form was sent from another site."}
	}
	// Anyone may send this, so it does not get the time that an upload has.
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(formTimeout)) // a recorder has no deadlines
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if err := v.r.ParseForm(); err != nil {
		return &problem{http.StatusBadRequest, "That form could not be read."}
	}
	cookie := &http.Cookie{
		Name:     token.SessionCookie,
		Path:     "/",
		MaxAge:   -1,
		HttpOnly: true,
		Secure:   v.r.TLS != nil || s.URL != nil && s.URL.Scheme == "https",
		SameSite: http.SameSiteLaxMode,
	}
	if path == signInPath {
		tokens, err := s.Guard.Tokens()
		if err != nil {
			return err
		}
		secret := strings.TrimSpace(v.r.PostForm.Get("token"))
		if _, known := tokens.BySecret(secret); !known {
			return s.askForToken(v, "That token is wrong, expired or revoked.")
		}
		cookie.Value, cookie.MaxAge = token.SessionKey(secret), int(sessionLength.Seconds())
	}
	http.SetCookie(v.w, cookie)
	// Redirect would clean the path, which could bring a backslash to its start.
	v.w.Header().Set("Location", localPath(v.r.PostForm.Get("next")))
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// localPath keeps a link from using the sign-in to send someone to another site.
func localPath(next string) string {
	odd := func(r rune) bool { return r <= ' ' || r == '\\' }
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, odd) {
		return "/"
	}
	return next
}
