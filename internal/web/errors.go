package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
)

// ErrUnreachable is in the chain of every failure to get an answer from a host.
var ErrUnreachable = errors.New("cannot reach")

// A StatusError is an answer other than the one hoped for.
type StatusError struct {
	Host string
	Code int
}

func (e *StatusError) Error() string {
	if e.Code == http.StatusTooManyRequests {
		return e.Host + " is limiting requests (429 Too Many Requests)"
	}
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
}

// Busy reports whether a status says that the same request may succeed later.
func Busy(status int) bool {
	return status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// Cause strips the method and URL that net/http puts before an error. After a
// redirect that URL is often long, and may be signed.
func Cause(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

type stalledError struct{ limit time.Duration }

func (e stalledError) Error() string { return fmt.Sprintf("no answer for %s", e.limit) }

// explain words a network failure for the user.
func explain(host string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	const proxyHint = "check HTTPS_PROXY and NO_PROXY"
	cause, hint := err.Error(), "check the address and your connection"
	operation, _ := errors.AsType[*net.OpError](err)
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		cause = lookup.Err
	} else if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		cause, hint = "its certificate is signed by an unknown authority", "set SSL_CERT_FILE to your company's CA certificate"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		cause, hint = "it does not speak HTTPS", "if you trust the network, list the host under plain-http in your config.yaml"
	} else if _, ok := errors.AsType[*StatusError](err); ok {
		hint = proxyHint
	} else if dropped(err) {
		cause, hint = "the connection was lost", "run the command again"
	} else if call, ok := errors.AsType[*os.SyscallError](err); ok {
		cause = call.Err.Error()
	} else if operation != nil && operation.Timeout() {
		cause = stalledError{connectTimeout}.Error()
	}
	if operation != nil && operation.Op == "proxyconnect" {
		host, hint = "the proxy for "+host, proxyHint
	}
	return fault.New("%w %s: %s", ErrUnreachable, host, cause).Hint("%s", hint)
}
