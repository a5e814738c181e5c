package git

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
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
	commit, err := newRepository(t, server.URL+"/r.git").Fetch(t.Context(), "HEAD")
	succeed(t, err)
	return commit, server
}

func newRepository(t *testing.T, address string) *Repository {
	repository, err := NewRepository(t.TempDir(), address)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, repository.Close()) })
	return repository
}

func TestEveryFileReadsBackHoweverItWasFetched(t *testing.T) {
	files := map[string]string{"empty": "", "twin": "1\n", "large": strings.Repeat("0123456789", 300_000), "unforeseen/a": "no newline"}
	for i := range 250 { // enough for several shares
		files[fmt.Sprint("many/", i)] = strings.Repeat(fmt.Sprintln(i), i)
	}
	commit, server := fetched(t, files)
	succeed(t, commit.Prefetch(t.Context(), []string{"many/7", "absent"}))
	succeed(t, commit.Prefetch(t.Context(), []string{"twin", "large", "many", "empty"}))
	for name, want := range files {
		server.TakeRequests()
		file, err := commit.Open(name)
		succeed(t, err)
		got, err := io.ReadAll(file)
		succeed(t, err)
		if sent := server.TakeRequests(); string(got) != want || (len(sent) > 0) != (name == "unforeseen/a") {
			t.Errorf("%s has %d bytes, want %d; it took the requests %v", name, len(got), len(want), sent)
		}
	}
}

func TestAFilePastTheLimitIsRefusedWithoutBeingUnpacked(t *testing.T) {
	commit, _ := fetched(t, map[string]string{"SKILL.md": "text", "zeros": string(make([]byte, skill.MaxBytes+1))})
	succeed(t, commit.Prefetch(t.Context(), []string{"."}))
	_, err := skill.Collect(commit, ".", skill.Rules{})
	if err == nil || !strings.Contains(err.Error(), "zeros takes the skill past the limit") || commit.repository.spooled > 100 {
		t.Errorf("got %v after unpacking %d bytes", err, commit.repository.spooled)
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
		return newRepository(t, server.URL+"/"+name+".git").FetchEagerly(t.Context(), "HEAD", 1<<20)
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
