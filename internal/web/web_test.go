package web

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/fault"
)

// testClient returns a client that notes its waits instead of sleeping.
func testClient() (*http.Client, *transport, *[]time.Duration) {
	client := NewClient(nil)
	inner, waits := client.Transport.(*transport), new([]time.Duration)
	inner.sleep = func(_ context.Context, wait time.Duration) error {
		*waits = append(*waits, wait)
		return nil
	}
	return client, inner, waits
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// serveTLS returns a server, and a file that holds its certificate.
func serveTLS(t *testing.T, handler http.HandlerFunc) (*httptest.Server, string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	return server, file
}

func fetch(t *testing.T, client *http.Client, address string) (string, error) {
	response, err := Get(t.Context(), client, address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestBusyServersAreRetriedWithinBounds(t *testing.T) {
	for _, test := range []struct {
		name, retryAfter string
		status, requests int
		firstWait        time.Duration
		message          string
	}{
		{"429", "", 429, maxAttempts, firstBackoff, "is limiting requests"},
		{"seconds", "7", 429, maxAttempts, 7 * time.Second, "is limiting requests"},
		{"date", time.Now().Add(50 * time.Second).UTC().Format(http.TimeFormat), 503, 2, 31 * time.Second, "503 Service Unavailable"},
		{"an hour is not waited for", "3600", 429, 1, 0, "is limiting requests"},
		{"nonsense", "-1 soon", 502, maxAttempts, firstBackoff, "502 Bad Gateway"},
		{"404", "1", 404, 1, 0, "404 Not Found"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var requests atomic.Int32
			server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Retry-After", test.retryAfter)
				w.WriteHeader(test.status)
			})
			client, _, waits := testClient()
			_, err := fetch(t, client, server.URL)
			wantError(t, err, test.message)
			if int(requests.Load()) != test.requests || test.firstWait > 0 && (*waits)[0] < test.firstWait {
				t.Errorf("%d requests with waits %v, want %d and at least %v", requests.Load(), *waits, test.requests, test.firstWait)
			}
		})
	}
}

func TestRetrySendsTheBodyAgain(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch requests.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		w.Write(body)
	})
	client, _, _ := testClient()
	response, err := client.Post(server.URL, "text/plain", strings.NewReader("회의록"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "회의록" || requests.Load() != 3 {
		t.Errorf("got %q after %d requests", body, requests.Load())
	}
}

func TestDeadServerIsNotRetried(t *testing.T) {
	server := serve(t, nil)
	server.Close()
	client, _, waits := testClient()
	_, err := fetch(t, client, server.URL+"/x.zip?token=secret")
	wantError(t, err, "cannot reach "+server.Listener.Addr().String())
	if !errors.Is(err, ErrUnreachable) || len(*waits) > 0 || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v after waits %v", err, *waits)
	}
}

func TestStalledServerTimesOut(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			io.WriteString(w, "half")
			http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	client, inner, _ := testClient()
	inner.stall = 50 * time.Millisecond
	for _, path := range []string{"/header", "/body"} {
		_, err := fetch(t, client, server.URL+path)
		wantError(t, err, "no answer for 50ms")
	}
}

func TestCredentialsStayWithTheirHostAndPort(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		io.WriteString(w, r.Header.Get("Authorization")+r.Header.Get("Referer"))
	}
	home, other := serve(t, echo), serve(t, echo)
	for to, want := range map[string]string{home.URL: "Bearer secret", other.URL: "", other.URL + "?to=" + home.URL: ""} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, home.URL+"?to="+to, nil)
		request.Header.Set("Authorization", "Bearer secret")
		response, err := NewClient(nil).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(response.Body); string(got) != want {
			t.Errorf("%s was sent %q, want %q", to, got, want)
		}
		response.Body.Close()
	}
}

func TestCompanyAuthorityAndNoDowngrade(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect to plain HTTP was followed") })
	server, authority := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			http.Redirect(w, r, plain.URL, http.StatusFound)
		}
	})
	t.Setenv("SSL_CERT_FILE", "")
	if _, err := fetch(t, NewClient(nil), server.URL); !errors.Is(err, ErrUnreachable) || !strings.Contains(fault.HintOf(err), "SSL_CERT_FILE") {
		t.Errorf("an unknown authority gave %v, with the hint %q", err, fault.HintOf(err))
	}

	t.Setenv("SSL_CERT_FILE", authority)
	if _, err := fetch(t, NewClient(nil), server.URL); err != nil {
		t.Error(err)
	}
	_, err := fetch(t, NewClient(nil), server.URL+"/down")
	wantError(t, err, "from HTTPS to plain HTTP")

	t.Setenv("SSL_CERT_FILE", "web_test.go")
	_, err = fetch(t, NewClient(nil), server.URL)
	wantError(t, err, "holds no PEM certificate")
}

func TestPlainHTTP(t *testing.T) {
	listed := []string{"lab.test", "Build.test:5000"}
	for host, want := range map[string]bool{
		"localhost:5000": true, "127.0.0.1": true, "127.8.0.1:80": true, "[::1]:5000": true,
		"lab.test": true, "lab.test:8080": true, "build.test:5000": true,
		"build.test": false, "build.test:5001": false, "sub.lab.test": false, "localhost.lab.test": false, "127.0.0.1.test": false, "": false,
	} {
		if got := AllowsPlainHTTP(host, listed); got != want {
			t.Errorf("AllowsPlainHTTP(%q) = %v", host, got)
		}
	}

	// Whatever the name, only this server is dialled.
	server := serve(t, func(http.ResponseWriter, *http.Request) {})
	client := NewClient(listed)
	network, _ := client.Transport.(*transport).network()
	network.Proxy = nil
	network.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	if _, err := fetch(t, client, "http://lab.test/"); err != nil {
		t.Error(err)
	}
	_, err := fetch(t, client, "http://other.test/")
	wantError(t, err, "other.test would be reached over plain HTTP")
}

func TestParallelConnectionsAreKept(t *testing.T) {
	var arrived sync.WaitGroup
	var clients sync.Map
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		clients.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
	})
	client := NewClient(nil)
	for range 2 {
		var round sync.WaitGroup
		arrived.Add(maxIdle)
		for range maxIdle {
			round.Go(func() {
				if _, err := fetch(t, client, server.URL); err != nil {
					t.Error(err)
				}
			})
		}
		round.Wait()
	}
	connections := 0
	for range clients.Range {
		connections++
	}
	if connections != maxIdle {
		t.Errorf("two rounds of %d requests used %d connections", maxIdle, connections)
	}
}
