package testenv

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// A Server is an HTTP server on loopback that records its requests and can be
// made slow or faulty.
type Server struct {
	URL  string // http://127.0.0.1:PORT
	Host string // 127.0.0.1:PORT

	server   *httptest.Server
	mutex    sync.Mutex
	requests []string
	delay    time.Duration
	status   int
	failures int
}

// Serve serves handler until the test ends.
func Serve(t T, handler http.Handler) *Server {
	s := new(Server)
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delay, status := s.admit(r)
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
			return
		}
		if status != 0 {
			w.Header().Set("Retry-After", "0")
			http.Error(w, http.StatusText(status), status)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	s.URL, s.Host = s.server.URL, s.server.Listener.Addr().String()
	t.Cleanup(s.Stop)
	return s
}

// ServeFiles serves the files under dir.
func ServeFiles(t T, dir string) *Server { return Serve(t, http.FileServer(http.Dir(dir))) }

func (s *Server) admit(r *http.Request) (delay time.Duration, status int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	if s.failures > 0 {
		s.failures--
		status = s.status
	}
	return s.delay, status
}

// TakeRequests returns the requests since it was last called, as "GET /path".
func (s *Server) TakeRequests() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

// Fail answers the next requests, as many as times, with an HTTP status.
func (s *Server) Fail(status, times int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.status, s.failures = status, times
}

// Delay holds back every answer from now on, as a distant server would.
func (s *Server) Delay(delay time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.delay = delay
}

// Stop takes the server down.
func (s *Server) Stop() {
	s.server.CloseClientConnections()
	s.server.Close()
}
