package server_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/internal/store"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/signing"
)

// filesWith returns the files in the data folder that hold some text.
func (f *fixture) filesWith(text string) (found []string) {
	f.t.Helper()
	must(f.t, filepath.WalkDir(f.options.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestPurgeAndCollectRemoveASecretAndNothingElse(t *testing.T) {
	t.Parallel()
	f, key := start(t, server.Options{}), newKey(t)
	signed := func(skill Skill) *Release {
		release := pack(t, skill)
		must(t, f.Publish(release, sign(t, release, key, release.Statement(signing.Evals{}))))
		return release
	}
	kept := signed(Skill{Repository: "acme/notes"})
	leaked := signed(Skill{Repository: "acme/notes", Version: "1.1.0", Description: "Use hunter2.", Body: "The password is hunter2."})
	only := f.publish(Skill{Repository: "acme/only", Body: "hunter2"})
	must(t, f.PutManifest("acme/notes", "stable", leaked.Artifact.Manifest))
	must(t, f.PushBlobs("acme/abandoned", []byte("hunter2")))
	unfinished := f.Do(http.MethodPost, "/v2/acme/notes/blobs/uploads/", nil).Header.Get("Location")
	expect(t, f.Do(http.MethodPatch, unfinished, []byte("hunter2")), http.StatusAccepted)
	for _, path := range readsOf(leaked) {
		expect(t, f.Get(path), http.StatusOK)
	}

	admin := f.admin()
	for range 2 { // it can be repeated
		expect(t, admin.Do(http.MethodDelete, "/v2/acme/notes/manifests/1.1.0?reason=leak", nil), http.StatusAccepted)
	}
	expect(t, admin.Do(http.MethodDelete, "/v2/acme/only/manifests/"+only.Artifact.Digest.String(), nil), http.StatusAccepted)
	expect(t, admin.Do(http.MethodDelete, "/v2/acme/notes/manifests/9.0.0", nil), http.StatusNotFound)
	for _, path := range append(append(readsOf(leaked), readsOf(only)...), "/", "/v2/acme/notes/manifests/stable") {
		equal(t, strings.Contains(f.Get(path).Body, "hunter2"), false)
	}
	equal(t, search(t, f.Client, "hunter2"), "")
	expect(t, f.Get("/v2/_catalog"), http.StatusOK, `["acme/notes"]`)
	expect(t, f.Publish(pack(t, Skill{Repository: "acme/notes", Version: "1.1.0"})), http.StatusConflict, "purged")

	if _, err := server.Collect(t.Context(), f.options, false); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Fatalf("gc beside the writer: %v", err)
	}
	f.stop()
	counted, err := server.Collect(t.Context(), f.options, true)
	must(t, err)
	equal(t, len(f.filesWith("hunter2")) > 0, true)
	deleted, err := server.Collect(t.Context(), f.options, false)
	must(t, err)
	equal(t, deleted, counted)
	equal(t, strings.Join(f.filesWith("hunter2"), "\n"), "")
	again, err := server.Collect(t.Context(), f.options, false)
	must(t, err)
	equal(t, again, server.Garbage{})

	_, err = server.Reindex(t.Context(), f.options)
	must(t, err)
	f.open()
	for _, path := range readsOf(kept) {
		expect(t, f.Get(path), http.StatusOK)
	}
	expect(t, f.Get("/skills/acme/notes"), http.StatusOK, key.Public().Signer().String())
	expect(t, f.Publish(leaked), http.StatusConflict, "purged")
}

func TestTheIndexIsMadeAgainFromStorage(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	f.publish(Skill{Repository: "acme/notes", Body: "주간 회의록을 쓴다"})
	page := func() string {
		return strings.ReplaceAll(f.Get("/skills/acme/notes").Body, f.URL[len("http://"):], "HOST")
	}
	before := page()
	listing := f.storage("skillpm/index/v1/listings/" + store.Key("acme/notes"))
	for _, damage := range []func() error{
		func() error { return nil },
		func() error { return os.RemoveAll(f.storage("skillpm/index")) },
		func() error { return os.WriteFile(listing, []byte("{"), 0o600) },
		func() error { return os.WriteFile(listing, []byte("{}"), 0o600) },
	} {
		f.stop()
		must(t, damage())
		f.open()
		equal(t, search(t, f.Client, "회의"), "acme/notes")
		equal(t, page(), before)
	}
}

func TestReindexFailsOnAVersionWithoutItsArchive(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	f.publish(Skill{Repository: "acme/whole"})
	archive := f.publish(Skill{Repository: "acme/torn"}).Artifact.Layer.Digest.Encoded()
	f.stop()
	must(t, os.Remove(f.storage("docker/registry/v2/blobs/sha256/"+archive[:2]+"/"+archive+"/data")))
	if _, err := server.Reindex(t.Context(), f.options); err == nil || !strings.Contains(err.Error(), "lost or damaged 1 ") {
		t.Errorf("got %v", err)
	}
	f.open()
	equal(t, search(t, f.Client, "testing"), "acme/whole")
	expect(t, f.admin().Do(http.MethodDelete, "/v2/acme/torn/manifests/1.0.0?reason=torn", nil), http.StatusAccepted)
	f.stop()
	_, err := server.Reindex(t.Context(), f.options)
	must(t, err)
}

func TestAStartFinishesWhatACrashInterrupted(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	f.publish(Skill{Repository: "acme/tagged"})
	untagged := f.publish(Skill{Repository: "acme/untagged"})
	f.stop()
	// One died after its tag and before its listing, and one while writing its tag.
	for _, repository := range []string{"acme/tagged", "acme/untagged"} {
		must(t, os.Remove(f.storage("skillpm/index/v1/listings/"+store.Key(repository))))
		must(t, os.WriteFile(f.storage("skillpm/unfinished/"+store.Key(repository)), []byte(`"`+repository+`"`), 0o600))
	}
	link := f.storage("docker/registry/v2/repositories/acme/untagged/_manifests/tags/1.0.0/current/link")
	must(t, os.Rename(link, link+".0.tmp"))
	must(t, os.WriteFile(f.storage("skillpm/index/v1/listings/half.0.tmp"), []byte("{"), 0o600))

	f.open()
	equal(t, search(t, f.Client, "testing"), "acme/tagged")
	expect(t, f.Get("/v2/acme/untagged/tags/list"), http.StatusNotFound)
	must(t, f.Publish(untagged))
	equal(t, search(t, f.Client, "testing"), "acme/tagged acme/untagged")
}

func TestDamagedBytesAreNotServed(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	layer := f.publish(Skill{Repository: "acme/notes"}).Artifact.Layer.Digest
	f.stop()
	must(t, os.WriteFile(f.storage("docker/registry/v2/blobs/sha256/"+layer.Encoded()[:2]+"/"+layer.Encoded()+"/data"), []byte("rot"), 0o600))
	f.open()
	expect(t, f.Get("/v2/acme/notes/blobs/"+layer.String()), http.StatusInternalServerError)
}

func TestAReplicaFollowsTheWriter(t *testing.T) {
	t.Parallel()
	writer := start(t, server.Options{})
	first := writer.publish(Skill{Repository: "acme/notes"})
	replica := start(t, server.Options{DataDir: writer.options.DataDir, ReadOnly: true})
	for _, path := range readsOf(first) {
		expect(t, replica.Get(path), http.StatusOK)
	}
	expect(t, replica.Publish(first), http.StatusMethodNotAllowed, "read-only")

	second := writer.publish(Skill{Repository: "acme/notes", Version: "2.0.0", Body: "agenda"})
	_, err := writer.Attach(second, registry.BundleMediaType, sign(t, second, newKey(t), second.Statement(signing.Evals{})))
	must(t, err)
	expect(t, writer.admin().Do(http.MethodDelete, "/v2/acme/notes/manifests/1.0.0", nil), http.StatusAccepted)
	eventually(t, "the replica has only the new version", func() bool {
		return search(t, replica.Client, "agenda") == "acme/notes" && replica.Get("/skills/acme/notes?version=1.0.0").Status == http.StatusNotFound &&
			strings.Contains(replica.Get("/skills/acme/notes").Body, ">signed<")
	})
	expect(t, replica.Get("/v2/acme/notes/tags/list"), http.StatusOK, `["2.0.0"]`)
	expect(t, replica.Get("/v2/acme/notes/blobs/"+first.Artifact.Layer.Digest.String()), http.StatusNotFound)
	expect(t, servertest.Client{URL: replica.URL, Token: writer.Token}.Get("/skills/acme/notes"), http.StatusOK)
}

func TestADamagedDetailDoesNotStopAPublish(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	f.publish(Skill{Repository: "acme/notes", Version: "2.0.0", Body: "agenda"})
	must(t, os.RemoveAll(f.storage("skillpm/index/v1/details")))
	f.publish(Skill{Repository: "acme/notes", Version: "1.0.1"})
	expect(t, f.Get("/skills/acme/notes"), http.StatusOK, "agenda")
}

func TestAReplicaIsNotReadyOnceTheFormatIsNewer(t *testing.T) {
	t.Parallel()
	replica := start(t, server.Options{DataDir: start(t, server.Options{}).options.DataDir, ReadOnly: true})
	expect(t, replica.Get("/readyz"), http.StatusOK)
	must(t, os.WriteFile(replica.storage("skillpm/format"), []byte("2"), 0o600))
	expect(t, replica.Get("/readyz"), http.StatusServiceUnavailable)
}

func TestAReferrerThatACrashLeftUnlistedIsPushedAgain(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	release := f.publish(Skill{Repository: "acme/notes"})
	id, err := f.Attach(release, "text/plain", []byte("a note"))
	must(t, err)
	f.stop()
	must(t, os.RemoveAll(f.storage("skillpm/repositories/acme/notes/_referrers")))
	f.open()
	expect(t, f.Do(http.MethodHead, "/v2/acme/notes/manifests/"+id.String(), nil), http.StatusNotFound)
	_, err = f.Attach(release, "text/plain", []byte("a note"))
	must(t, err)
	expect(t, f.Get("/v2/acme/notes/manifests/"+id.String()), http.StatusOK)
}

// testdata/format-1.zip is a data folder as skillpm-registry wrote it, so it
// never changes; a new format gets a new file beside it. Its token is "sample".
// Of acme/notes, 1.0.0 is signed, 1.1.0 is yanked and 1.2.0 is purged.
func TestTheFirstFormatStillOpens(t *testing.T) {
	t.Parallel()
	sample, err := zip.OpenReader("testdata/format-1.zip")
	must(t, err)
	defer sample.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, sample))

	f := start(t, server.Options{DataDir: dir})
	f.Token = "sample"
	check := func() {
		expect(t, f.Get("/v2/acme/notes/tags/list"), http.StatusOK, `["1.0.0","1.1.0"]`)
		equal(t, search(t, f.Client, "회의"), "acme/notes")
		expect(t, f.Get("/skills/acme/notes"), http.StatusOK, "Be brief.", "The signature is sound", "skipped them: a sample", "too brief")
		expect(t, f.Get("/skills/acme/notes/-/diff?version=1.1.0"), http.StatusOK, "version: 1.1.0")
		expect(t, f.Publish(pack(t, Skill{Repository: "acme/notes", Version: "1.2.0"})), http.StatusConflict, "purged")
	}
	check()

	// The releases and their signatures must still be read too, not only their index.
	f.stop()
	_, err = server.Reindex(t.Context(), f.options)
	must(t, err)
	f.open()
	check()
}
