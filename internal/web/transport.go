package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/buildinfo"
	"github.com/skillpm/skillpm/internal/fault"
)

const (
	connectTimeout = 5 * time.Second
	stallTimeout   = 20 * time.Second
	maxIdle        = 64 // connections kept open to one host
	maxAttempts    = 5
	firstBackoff   = 200 * time.Millisecond // doubles with each attempt
	maxWaiting     = time.Minute            // between all the attempts at one request
)

type transport struct {
	plainHTTP []string
	userAgent func() string
	network   func() (*http.Transport, error)
	stall     time.Duration
	sleep     func(context.Context, time.Duration) error
}

func newTransport(plainHTTP []string) *transport {
	return &transport{
		plainHTTP: plainHTTP,
		userAgent: sync.OnceValue(func() string { return "skillpm/" + buildinfo.Version() }),
		network:   sync.OnceValues(newNetwork),
		stall:     stallTimeout,
		sleep:     Sleep,
	}
}

func newNetwork() (*http.Transport, error) {
	roots, err := authorities()
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:    2 * connectTimeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        time.Minute,
	}, nil
}

// checkTunnel says that a refusal is the proxy's, which net/http leaves out.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	return &StatusError{Host: "the proxy", Code: response.StatusCode}
}

// authorities adds SSL_CERT_FILE to the system's authorities; nil means the
// system's alone. Go ignores the variable on macOS and Windows, and elsewhere
// says nothing when the file is unusable.
func authorities() (*x509.CertPool, error) {
	file := os.Getenv("SSL_CERT_FILE")
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fault.New("SSL_CERT_FILE: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fault.New("SSL_CERT_FILE: %s holds no PEM certificate", file)
	}
	return roots, nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	network, err := t.network()
	if host := request.URL.Host; request.URL.Scheme == "http" && !AllowsPlainHTTP(host, t.plainHTTP) {
		err = fault.New("%s would be reached over plain HTTP", host).
			Hint("use https, or list the host under plain-http in your config.yaml")
	}
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}

	body, waited := request.Body, time.Duration(0)
	repeatable := body == nil || body == http.NoBody || request.GetBody != nil
	for attempt := 1; ; attempt++ {
		response, err := t.send(network, request, body)
		wait, again := backoff(attempt, response, err)
		if waited += wait; !again || !repeatable || waited > maxWaiting {
			return response, explain(request.URL.Host, err)
		}
		if response != nil {
			response.Body.Close()
		}
		if err := t.sleep(request.Context(), wait); err != nil {
			return nil, err
		}
		if request.GetBody != nil {
			if body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// backoff says whether an attempt is worth repeating, and how soon.
func backoff(attempt int, response *http.Response, err error) (wait time.Duration, again bool) {
	// The jitter keeps parallel requests from coming back in step.
	wait = firstBackoff << (attempt - 1)
	wait += rand.N(wait / 4)
	if err != nil {
		return wait, attempt == 1 && dropped(err)
	}
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(asked); err == nil {
		wait = min(max(time.Until(date), 0), 2*maxWaiting)
	}
	return wait, attempt < maxAttempts && Busy(response.StatusCode)
}

// dropped reports whether a connection was made and then lost.
func dropped(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "read" || failure.Op == "write"
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Sleep waits for the duration, or until the context ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// send makes one attempt under a watchdog, which gives up when no byte has
// moved in either direction for t.stall.
func (t *transport) send(network *http.Transport, request *http.Request, body io.ReadCloser) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	dog := &watchdog{ctx: ctx, cancel: cancel, limit: t.stall}
	dog.timer = time.AfterFunc(t.stall, func() { cancel(stalledError{t.stall}) })

	request = request.Clone(ctx)
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", t.userAgent())
	}
	if body != nil && body != http.NoBody {
		request.Body = upload{body, dog}
	}
	response, err := network.RoundTrip(request)
	dog.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, dog.blame(err)
	}
	response.Body = download{response.Body, dog, request.URL.Host}
	return response, nil
}

type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

// blame replaces the error of a cancelled request with the reason for it.
func (w *watchdog) blame(err error) error {
	if stalled, ok := errors.AsType[stalledError](context.Cause(w.ctx)); ok {
		return stalled
	}
	return err
}

type upload struct {
	io.ReadCloser
	dog *watchdog
}

func (u upload) Read(buffer []byte) (int, error) {
	u.dog.timer.Reset(u.dog.limit)
	return u.ReadCloser.Read(buffer)
}

type download struct {
	body io.ReadCloser
	dog  *watchdog
	host string
}

// Read runs the clock only while it waits, so a slow reader is not a stall.
func (d download) Read(buffer []byte) (int, error) {
	d.dog.timer.Reset(d.dog.limit)
	defer d.dog.timer.Stop()
	count, err := d.body.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explain(d.host, d.dog.blame(err))
	}
	return count, err
}

func (d download) Close() error {
	defer d.dog.cancel(nil)
	return d.body.Close()
}
