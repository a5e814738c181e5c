package pkgmgr

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

// A remote is a locked project whose one skill comes from a server, through a
// proxy that can misbehave.
type remote struct {
	kind     string
	origin   *testenv.Server
	cache    *cache.Cache
	files    map[string]string // skills.yaml and the lock
	want     map[string]string // the skill
	handler  atomic.Pointer[http.HandlerFunc]
	faithful http.HandlerFunc
}

func forEachRemote(t *testing.T, test func(*testing.T, *remote)) {
	for _, kind := range []string{"registry", "git", "archive", "index"} {
		t.Run(kind, func(t *testing.T) { test(t, newRemote(t, kind)) })
	}
}

func newRemote(t *testing.T, kind string) *remote {
	testenv.UseHome(t)
	m, err := New()
	succeed(t, err)
	r := &remote{kind: kind, cache: m.Cache}
	proxy := testenv.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { (*r.handler.Load())(w, request) }))
	site := t.TempDir()
	notes := filepath.Join(site, ".well-known", "skills", "notes")
	testenv.WriteFiles(t, notes, map[string]string{"SKILL.md": skillDocument("notes", "from afar"), "more.md": "More."})

	switch kind {
	case "registry":
		r.origin = testenv.ServeRegistry(t, testenv.Anonymous)
	case "git":
		r.origin = testenv.ServeGit(t, filepath.Dir(notes), true)
	default:
		r.origin = testenv.ServeFiles(t, site)
	}
	r.faithful = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.origin.Host}).ServeHTTP
	r.serve(r.faithful)

	source := proxy.URL
	switch kind {
	case "registry":
		key, err := signing.GenerateKey()
		succeed(t, err)
		_, err = m.Publish(t.Context(), []string{notes}, PublishOptions{To: proxy.Host + "/acme", Version: "1.0.0", Gate: SkipEvals("a test"), Credential: key})
		succeed(t, err)
		source = proxy.Host + "/acme/notes"
	case "git":
		testenv.Commit(t, notes)
		source += "/notes.git"
	case "archive":
		tree, err := skill.CollectDir(notes)
		succeed(t, err)
		var archive bytes.Buffer
		succeed(t, skill.WriteArchive(&archive, "notes", tree))
		testenv.WriteFiles(t, site, map[string]string{"notes.zip": archive.String()})
		source += "/notes.zip"
	default:
		testenv.WriteFiles(t, filepath.Dir(notes), map[string]string{"index.json": `{"skills": [{"name": "notes", "files": ["SKILL.md", "more.md"]}]}`})
	}

	first := job{Dir: t.TempDir()}
	first.with("install", source).must(t)
	r.want, r.files = testenv.Contents(t, filepath.Join(first.Dir, ".claude")), map[string]string{}
	delete(r.want, ".gitattributes")
	for _, name := range []string{"skills.yaml", "skills.lock"} {
		data, err := os.ReadFile(filepath.Join(first.Dir, name))
		succeed(t, err)
		r.files[name] = string(data)
	}
	return r
}

func (r *remote) serve(handler http.HandlerFunc) { r.handler.Store(&handler) }

func (r *remote) emptyCache(t *testing.T) {
	_, err := r.cache.Clean()
	succeed(t, err)
}

// restore installs into a new clone. It must give the locked bytes, or fail and
// leave no trace.
func (r *remote) restore(ctx context.Context, t *testing.T) error {
	t.Helper()
	j := job{Dir: t.TempDir(), Command: "install"}
	testenv.WriteFiles(t, j.Dir, r.files)
	before := testenv.Snapshot(t, j.Dir)
	_, err := j.run(ctx, nil)
	if err != nil && !maps.Equal(testenv.Snapshot(t, j.Dir), before) {
		t.Errorf("it failed with %v, yet changed the project", err)
	}
	if err == nil && !maps.Equal(testenv.Contents(t, filepath.Join(j.Dir, ".claude")), r.want) {
		t.Error("it installed other bytes than the locked ones")
	}
	return err
}

func TestARestoreFromAFaultyServerGivesTheLockedBytesOrNothing(t *testing.T) {
	// Each gets a true reply whose headers are sent, and sends its body badly.
	faults := map[string]func(w http.ResponseWriter, r *http.Request, body []byte, interrupt func()){
		"cuts short": func(w http.ResponseWriter, _ *http.Request, body []byte, _ func()) {
			_, _ = w.Write(body[:len(body)/2])
		},
		"sends wrong bytes": func(w http.ResponseWriter, _ *http.Request, body []byte, _ func()) {
			body[len(body)*2/3] ^= 1
			_, _ = w.Write(body)
		},
		"stalls until Ctrl-C": func(w http.ResponseWriter, r *http.Request, body []byte, interrupt func()) {
			_, _ = w.Write(body[:len(body)/2])
			_ = http.NewResponseController(w).Flush()
			interrupt()
			<-r.Context().Done()
		},
	}
	forEachRemote(t, func(t *testing.T, r *remote) {
		r.emptyCache(t)
		r.origin.TakeRequests()
		succeed(t, r.restore(t.Context(), t))
		total := int32(len(r.origin.TakeRequests()))
		for name, send := range faults {
			// The last request is for the skill's bytes.
			for from := total; from == total || *long && from > 0; from-- {
				ctx, interrupt := context.WithCancel(t.Context())
				var count atomic.Int32
				r.serve(func(w http.ResponseWriter, request *http.Request) {
					if count.Add(1) < from {
						r.faithful(w, request)
						return
					}
					reply := httptest.NewRecorder()
					r.faithful(reply, request)
					maps.Copy(w.Header(), reply.Header())
					w.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len()))
					if w.WriteHeader(reply.Code); reply.Body.Len() > 0 {
						send(w, request, reply.Body.Bytes(), interrupt)
					}
				})
				r.emptyCache(t)
				if err := r.restore(ctx, t); err == nil {
					t.Errorf("a server that %s from request %d of %d went unnoticed", name, from, total)
				}
				interrupt()
				r.serve(r.faithful)
				if err := r.restore(t.Context(), t); err != nil {
					t.Errorf("a server that %s from request %d left the cache bad: %v", name, from, err)
				}
			}
		}
	})
}

func TestARedirectIsFollowedButNotForEver(t *testing.T) {
	forEachRemote(t, func(t *testing.T, r *remote) {
		for to, works := range map[string]bool{r.origin.URL: true, "": false} {
			r.serve(func(w http.ResponseWriter, request *http.Request) {
				http.Redirect(w, request, to+request.URL.RequestURI(), http.StatusTemporaryRedirect)
			})
			r.emptyCache(t)
			if err := r.restore(t.Context(), t); (err == nil) != works {
				t.Errorf("redirected to %q: got %v", to, err)
			}
		}
	})
}

func (r *remote) damageCache(t *testing.T, damage func([]byte) []byte) {
	damaged := 0
	succeed(t, filepath.WalkDir(r.cache.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		succeed(t, err)
		if len(data) == 0 {
			return nil
		}
		damaged++
		return os.WriteFile(path, damage(data), 0o600)
	}))
	if damaged == 0 {
		t.Fatal("nothing was cached")
	}
}

// reword keeps an entry well-formed, so that only a hash can tell.
func reword(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("more.md"), []byte("mord.md")), []byte("1.0.0"), []byte("1.0.1"))
}

func TestADamagedCacheEntryIsFetchedAgain(t *testing.T) {
	forEachRemote(t, func(t *testing.T, r *remote) {
		for name, damage := range map[string]func([]byte) []byte{
			"emptied":  func([]byte) []byte { return nil },
			"flipped":  func(data []byte) []byte { data[len(data)/4] ^= 1; return data },
			"reworded": reword,
		} {
			r.damageCache(t, damage)
			if err := r.restore(t.Context(), t); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			r.origin.TakeRequests()
			if err, sent := r.restore(t.Context(), t), r.origin.TakeRequests(); err != nil || len(sent) > 0 {
				t.Errorf("%s: once healed, it gave %v and sent %v", name, err, sent)
			}
		}
	})
}

func TestCommandsAtOnceShareACache(t *testing.T) {
	forEachRemote(t, func(t *testing.T, r *remote) {
		commands := 32
		if r.kind != "registry" && !*long {
			commands = 4
		}
		for name, spoil := range map[string]func(){"empty": func() { r.emptyCache(t) }, "damaged": func() { r.damageCache(t, reword) }} {
			spoil()
			var group errgroup.Group
			for range commands {
				group.Go(func() error { return r.restore(t.Context(), t) })
			}
			if err := group.Wait(); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}
