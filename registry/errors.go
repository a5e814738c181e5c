package registry

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/web"
)

// Causes that callers can tell apart with [errors.Is].
var (
	ErrNotFound = errors.New("not found")
	ErrDenied   = errors.New("access denied")
	ErrCorrupt  = errors.New("the registry sent bytes that do not match their digest")
	ErrNotSkill = errors.New("not a skill")
)

var (
	errTooLarge = errors.New("too large")
	errTooLong  = errors.New("the list is too long")
)

// explain words a failure of an operation on subject. It passes nil through.
func (h *host) explain(subject string, err error) error {
	if err == nil {
		return nil
	}
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound), answered && answer.StatusCode == http.StatusNotFound && !isPush(answer):
		return fault.New("%s: %w", subject, ErrNotFound).Hint("check the name; if it is private, run `skillpm login %s`", h.name)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return h.denied(subject, "")
	case errors.Is(err, ErrCorrupt):
		return fault.Refuse("%s: %w", subject, ErrCorrupt).Hint("tell the registry's administrator")
	case !answered:
		return fmt.Errorf("%s: %w", subject, web.Cause(err))
	}

	status, reason := &web.StatusError{Host: answer.URL.Host, Code: answer.StatusCode}, reasonOf(answer)
	switch {
	case web.Busy(status.Code):
		return fault.New("%s: %w%s", subject, status, reason).Hint("run the command again later")
	case isPush(answer) && answer.Method == http.MethodPost && status.Code == http.StatusForbidden:
		// Nothing of the skill has been sent yet, so it is the sender that is refused.
		return fault.Refuse("%s: the registry refused the push%s", subject, reason).Hint("run `skillpm login %s` with a token that may write there", h.name)
	case isPush(answer) && status.Code != http.StatusUnauthorized && reason != "":
		return fault.Refuse("%s: the registry refused the push%s", subject, reason)
	case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden:
		return h.denied(subject, reason)
	}
	return fault.New("%s: %w%s", subject, status, reason)
}

func (h *host) denied(subject, reason string) error {
	if failure := h.credentialErr.Load(); failure != nil {
		reason = ", and " + (*failure).Error()
	}
	// Some registries deny a repository that does not exist, to hide which do.
	return fault.New("%s: %w%s", subject, ErrDenied, reason).Hint("run `skillpm login %s`, or check the name", h.name)
}

func isPush(answer *errcode.ErrorResponse) bool {
	return answer.Method == http.MethodPut || answer.Method == http.MethodPost && strings.Contains(answer.URL.Path, "/blobs/uploads/")
}

func missesBlob(err error) bool {
	answer, answered := errors.AsType[*errcode.ErrorResponse](err)
	return answered && slices.ContainsFunc(answer.Errors, func(failure errcode.Error) bool {
		return failure.Code == errcode.ErrorCodeManifestBlobUnknown
	})
}

// reasonOf returns the server's own words after ": ", or nothing.
func reasonOf(answer *errcode.ErrorResponse) string {
	var reason strings.Builder
	for _, failure := range answer.Errors {
		detail, _ := failure.Detail.(string)
		for _, text := range []string{failure.Message, detail} {
			if text != "" && !strings.Contains(reason.String(), text) {
				reason.WriteString(": " + text)
			}
		}
	}
	return reason.String()
}
