package git

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill"
)

var long = flag.Bool("long", false, "run the long form of each fault test")

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fetched returns a commit of a served repository, with none of its blobs.
func fetched(t *testing.T, files map[string]string) (*Commit, *testenv.Server) {
	testenv.UseHome(t)
	served := t.TempDir()
	testenv.WriteFiles(t, filepath.Join(served, "r"), files)
	testenv.Commit(t, filepath.Join(served, "r"))
	server := testenv.ServeGit(t, served, true)
	repository := NewRepository(t.TempDir(), server.URL+"/r.git")
	t.Cleanup(func() { succeed(t, repository.Close()) })
	succeed(t, repository.Init(t.Context()))
	commit, err := repository.Fetch(t.Context(), "HEAD")
	succeed(t, err)
	return commit, server
}

// A file that may hide text is opened again before it is closed.
func TestOneReaderIsEnoughToInspectACommit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	commit, _ := fetched(t, map[string]string{"SKILL.md": "---\ndescription: Hides.\n---\n\u202e"})
	tree, err := skill.Collect(commit, ".", skill.Rules{})
	succeed(t, err)
	if p, err := skill.Inspect(tree); err != nil || len(p.Capabilities) != 1 {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestABlobThatTheServerWithheldIsAnErrorAndNoRequest(t *testing.T) {
	commit, server := fetched(t, map[string]string{"a": "x"})
	commit.repository.complete = true // as any server can claim
	server.TakeRequests()
	_, err := commit.Open("a")
	if sent := server.TakeRequests(); err == nil || !strings.Contains(err.Error(), "cannot read the blob") || len(sent) > 0 {
		t.Errorf("got %v after %v", err, sent)
	}
}

func TestAStalledServerIsGivenUpAndHungUpOn(t *testing.T) {
	if !*long {
		t.Skip("it takes a minute; pass -long")
	}
	testenv.UseHome(t)
	hungUp := make(chan error, 1)
	server := testenv.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		hungUp <- r.Context().Err()
	}))
	if _, err := ListRefs(t.Context(), server.URL+"/r.git"); !errors.Is(err, errStalled) {
		t.Errorf("got %v", err)
	}
	<-hungUp
}

func TestAnEagerFetchIsOneConnectionAndGivesUpOnALargeRepository(t *testing.T) {
	testenv.UseHome(t)
	noise := func(seed byte, size int) string {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
		return string(data)
	}
	served := t.TempDir()
	server := testenv.ServeGit(t, served, true)
	fetch := func(name string, files map[string]string) (*Commit, error) {
		testenv.WriteFiles(t, filepath.Join(served, name), files)
		testenv.Commit(t, filepath.Join(served, name))
		repository := NewRepository(t.TempDir(), server.URL+"/"+name+".git")
		t.Cleanup(func() { _ = repository.Close() })
		succeed(t, repository.Init(t.Context()))
		return repository.FetchEagerly(t.Context(), "HEAD", 1<<20)
	}

	commit, err := fetch("small", map[string]string{"SKILL.md": "text", "video": noise(0, 2<<20)})
	succeed(t, err)
	server.TakeRequests()
	succeed(t, commit.Prefetch(t.Context(), []string{"SKILL.md"}))
	if sent, size := server.TakeRequests(), commit.repository.received(); len(sent) > 0 || size > 1<<20 {
		t.Errorf("the small file took the requests %v, and %d bytes came", sent, size)
	}

	files := map[string]string{}
	for i := range byte(10) {
		files[fmt.Sprint(i)] = noise(i, 900<<10)
	}
	if _, err := fetch("large", files); !errors.Is(err, ErrLarge) {
		t.Errorf("got %v, want ErrLarge", err)
	}
}
