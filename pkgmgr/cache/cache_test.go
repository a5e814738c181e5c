package cache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/skill"
)

const content = "the bytes of a release"

// blob asks for content, from a server that sends reply.
func blob(c *Cache, origin string, reply io.Reader) (fetched bool, err error) {
	path, err := c.Blob(origin, "sha256:"+skill.Sum([]byte(content)), int64(len(content)), func() (io.ReadCloser, error) {
		fetched = true
		return io.NopCloser(reply), nil
	})
	if err != nil {
		return fetched, err
	}
	if data, err := os.ReadFile(path); err != nil || string(data) != content {
		return fetched, errors.Join(err, errors.New("it holds "+string(data)))
	}
	return fetched, nil
}

func entries(c *Cache) []string {
	paths, _ := filepath.Glob(filepath.Join(c.Dir, "*", "*"))
	return paths
}

func TestABlobIsFetchedOnceForEachOriginAndAgainIfDamaged(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	expect := func(origin string, want bool) {
		t.Helper()
		if fetched, err := blob(c, origin, strings.NewReader(content)); err != nil || fetched != want {
			t.Fatalf("fetched: %v, %v", fetched, err)
		}
	}
	expect("a", true)
	expect("a", false)
	for _, damaged := range []string{"", content[:5], content + "x", strings.ToUpper(content)} {
		if err := os.WriteFile(entries(c)[0], []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		expect("a", true)
	}
	expect("b", true)
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	for want, reply := range map[string]io.Reader{
		"sent bytes with the digest": strings.NewReader(content[:5]),
		"larger than the limit":      strings.NewReader(content + "x"),
		"unexpected EOF":             io.MultiReader(strings.NewReader(content), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		c := &Cache{Dir: t.TempDir()}
		if _, err := blob(c, "a", reply); err == nil || !strings.Contains(err.Error(), want) || len(entries(c)) > 0 {
			t.Errorf("want %q, got %v and %v", want, err, entries(c))
		}
	}
}

func TestWritersAtOnceNeverShowPartOfAnEntry(t *testing.T) {
	c := &Cache{Dir: filepath.Join(t.TempDir(), "new")}
	var group errgroup.Group
	for range 32 {
		group.Go(func() error {
			_, err := blob(c, "a", iotest.OneByteReader(strings.NewReader(content)))
			return err
		})
	}
	if err := group.Wait(); err != nil || len(entries(c)) != 1 {
		t.Errorf("got %v and %v", err, entries(c))
	}
}

func TestAnyKeyStaysInsideUntilCleaned(t *testing.T) {
	const key = "../../x\x00"
	c := &Cache{Dir: filepath.Join(t.TempDir(), "new")}
	if err := c.Write("kind", key, []byte(content)); err != nil || len(entries(c)) != 1 {
		t.Fatalf("got %v and %v", err, entries(c))
	}
	for _, want := range []int{len(content), 0} {
		if freed, err := c.Clean(); err != nil || freed != int64(want) {
			t.Errorf("freed %d bytes, %v", freed, err)
		}
	}
	if _, err := c.Read("kind", key); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestScratchThatACrashLeftGoesADayLater(t *testing.T) {
	store := &Cache{Dir: t.TempDir()}
	left, _ := store.TempDir()
	inUse, _ := store.TempDir()
	if err := os.Chtimes(left, time.Time{}, time.Now().Add(-25*time.Hour)); err != nil {
		t.Fatal(err)
	}
	_, err := store.TempDir()
	_, leftErr := os.Stat(left)
	_, inUseErr := os.Stat(inUse)
	if err != nil || leftErr == nil || inUseErr != nil {
		t.Errorf("got %v; the old folder: %v; the new one: %v", err, leftErr, inUseErr)
	}
}
