//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/signing"
)

// launch starts the registry as a process that the test may signal.
func (r *skillRegistry) launch(flags ...string) *exec.Cmd {
	t := r.admin.t
	t.Helper()
	process := r.admin.command("skillpm-registry", r.serveArguments(flags...)...)
	process.Stderr = t.Output()
	must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill() // it may have ended already
		_ = process.Wait()
	})
	waitUntil(t, "the registry is ready", func() bool { return r.Get("/readyz").Status == http.StatusOK })
	return process
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestRegistryKilledWhilePublishing(t *testing.T) {
	const rounds, publishers = 8, 6
	key, err := signing.GenerateKey()
	must(t, err)
	r := newSkillRegistry(t)
	var mu sync.Mutex
	var attempted, acknowledged []string

	for round := range rounds {
		process := r.launch()
		progress := make(chan struct{}, 1000)
		var group sync.WaitGroup
		for publisher := range publishers {
			group.Go(func() {
				for n := 0; ; n++ {
					name := fmt.Sprintf("acme/skill-%d-%d-%d", round, publisher, n)
					release, err := servertest.Skill{Repository: name, Body: rand.Text()}.Pack()
					var bundle []byte
					if err == nil {
						bundle, err = release.Sign(key, release.Statement(signing.Evals{}))
					}
					if err != nil {
						t.Error(err)
						return
					}
					err = r.Publish(release, bundle)
					mu.Lock()
					if attempted = append(attempted, name); err == nil {
						acknowledged = append(acknowledged, name)
					}
					mu.Unlock()
					if progress <- struct{}{}; err != nil {
						return
					}
				}
			})
		}
		// When one publisher is answered, the others are anywhere in their work.
		for range round + 1 {
			<-progress
		}
		must(t, process.Process.Kill())
		_ = process.Wait() // its error is the kill
		group.Wait()
	}

	r.launch()
	var catalog struct{ Repositories []string }
	must(t, json.Unmarshal([]byte(r.Get("/v2/_catalog").Body), &catalog))
	t.Logf("%d attempted, %d acknowledged, %d listed", len(attempted), len(acknowledged), len(catalog.Repositories))
	if len(acknowledged) < rounds {
		t.Fatal("too few publishes succeeded for the test to mean anything")
	}
	for _, name := range attempted {
		listed := slices.Contains(catalog.Repositories, name)
		tagged := r.Get("/v2/"+name+"/tags/list").Status == http.StatusOK
		shown := r.Get("/skills/"+name).Status == http.StatusOK
		if listed != tagged || listed != shown || !listed && slices.Contains(acknowledged, name) {
			t.Errorf("%s: in the catalog %t, tagged %t, has a page %t", name, listed, tagged, shown)
		}
	}

	// Whatever is listed installs, and has its signature.
	u := r.member()
	testenv.WriteFiles(t, u.Dir, map[string]string{"key.pub": key.Public().PEM(), "signed.yaml": "allow: [{source: '**', signers: [{key: key.pub}]}]\n"})
	install := []string{"install", "--policy", "signed.yaml"}
	for _, name := range catalog.Repositories {
		install = append(install, r.Host+"/"+name)
	}
	u.run("skillpm", install...)
	if installed, err := os.ReadDir(filepath.Join(u.Dir, ".claude/skills")); err != nil || len(installed) != len(catalog.Repositories) {
		t.Errorf("%d of %d were installed: %v", len(installed), len(catalog.Repositories), err)
	}
}

func TestRegistryFinishesAnUploadBeforeItStops(t *testing.T) {
	r := newSkillRegistry(t)
	process := r.launch()
	location := r.Do(http.MethodPost, "/v2/acme/notes/blobs/uploads/", nil).Header.Get("Location")
	body, sender := io.Pipe()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, r.URL+location+"&digest="+digest.FromString("slow blob").String(), body)
	must(t, err)
	request.SetBasicAuth("anyone", r.Token)
	// With this the body is not read until the handler is running and asks for it.
	request.Header.Set("Expect", "100-continue")
	request.ContentLength = int64(len("slow blob"))
	answered := make(chan string)
	go func() {
		response, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request)
		if err != nil {
			answered <- err.Error()
			return
		}
		response.Body.Close()
		answered <- response.Status
	}()

	fmt.Fprint(sender, "slow ")
	must(t, process.Process.Signal(syscall.SIGTERM))
	waitUntil(t, "new requests are turned away", func() bool { return r.Get("/healthz").Status == 0 })
	fmt.Fprint(sender, "blob")
	must(t, sender.Close())
	mentions(t, <-answered, "201")
	must(t, process.Wait())
}

func TestRegistryIsRestoredFromACopyOfItsFolder(t *testing.T) {
	original := startSkillRegistry(t)
	original.publishSamples(original.member())

	restored := &skillRegistry{Host: freeAddress(t), Data: filepath.Join(t.TempDir(), "restored"), admin: original.admin}
	restored.URL, restored.Token = "http://"+restored.Host, original.Token
	must(t, os.CopyFS(restored.Data, os.DirFS(original.Data)))
	if said := restored.admin.run("skillpm-registry", "reindex", "--data", restored.Data); !strings.Contains(said, "2 skills") {
		t.Errorf("reindex said %q", said)
	}
	restored.start()
	restored.searchAndInstall(restored.member())
}
