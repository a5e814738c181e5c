package release_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/internal/web"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/vet"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is a registry that holds notes 1.0.0, signed.
type fixture struct {
	*testing.T
	server     *testenv.Server
	repository string
	key        *signing.PrivateKey
	artifact   *registry.Artifact
	files      *skill.Package
	cache      *cache.Cache
	policy     *policy.Policy
}

func newFixture(t *testing.T) *fixture {
	testenv.UseHome(t)
	f := &fixture{T: t, server: testenv.ServeRegistry(t, testenv.Anonymous), key: must(signing.GenerateKey()), policy: &policy.Policy{}}
	f.repository = f.server.Host + "/acme/notes"
	f.emptyCache()

	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"SKILL.md": "---\nname: notes\ndescription: Notes.\nversion: 1.0.0\n---\n"})
	f.files = must(skill.Inspect(must(skill.CollectDir(dir))))
	var archive bytes.Buffer
	check(t, skill.WriteArchive(&archive, "notes", f.files.Tree))
	config := must(json.Marshal(f.files.Summary))
	f.artifact = must(registry.NewArtifact(registry.Release{
		Name: "notes", Version: "1.0.0", Config: config, ArchiveDigest: digest.FromBytes(archive.Bytes()), ArchiveSize: int64(archive.Len()),
	}))
	remote := must(registry.NewClient(nil).Repository(f.repository))
	check(t, remote.Push(t.Context(), f.artifact, config, bytes.NewReader(archive.Bytes())))
	check(t, remote.Tag(t.Context(), f.artifact, "1.0.0"))
	f.attach(signing.Release{Name: "notes", Version: "1.0.0", ContentHash: f.files.Content})
	return f
}

func (f *fixture) emptyCache() { f.cache = &cache.Cache{Dir: f.TempDir()} }

// attach returns the digest of the bundle.
func (f *fixture) attach(predicate signing.Predicate) string {
	bundle := must(f.key.Sign(f.Context(), signing.Subjects{Manifest: f.artifact.Digest.String()}, predicate))
	remote := must(registry.NewClient(nil).Repository(f.repository))
	check(f.T, remote.Attach(f.Context(), f.artifact.Descriptor, registry.Attachment{Data: bundle, PredicateType: predicate.PredicateType()}))
	f.server.TakeRequests()
	return digest.FromBytes(bundle).String()
}

func (f *fixture) reader(offline bool) *release.Reader {
	return &release.Reader{
		Registry: registry.NewClient(nil), Cache: f.cache, Offline: offline, Policy: f.policy,
		Judge: vet.Judge{Verifier: &signing.Verifier{}, Trust: &policy.Trust{}},
	}
}

// install takes the steps of an install, for the newest version.
func (f *fixture) install(reader *release.Reader) (*release.Vetted, error) {
	versions, err := reader.Versions(f.Context(), f.repository)
	if err != nil {
		return nil, err
	}
	vetted := must(reader.Vet(f.Context(), must(reader.Describe(f.Context(), f.repository, versions[0].String())), signing.Signer{}))
	must(reader.Archive(f.Context(), vetted.Release))
	return vetted, reader.Admit(f.Context(), vetted, f.files)
}

func (f *fixture) restore(reader *release.Reader, pin release.Pin) error {
	vetted, err := reader.Restore(f.Context(), pin)
	if err != nil {
		return err
	}
	must(reader.Archive(f.Context(), vetted.Release))
	return reader.Admit(f.Context(), vetted, f.files)
}

func (f *fixture) wantRequests(when string, count int) {
	f.Helper()
	if requests := f.server.TakeRequests(); len(requests) != count {
		f.Errorf("%s: want %d requests, got %q", when, count, requests)
	}
}

func (f *fixture) usePolicy(text string) {
	dir := f.TempDir()
	testenv.WriteFiles(f, dir, map[string]string{"policy.yaml": text, "key.pub": f.key.Public().PEM()})
	f.policy = must(policy.LoadFiles(filepath.Join(dir, "policy.yaml")))
}

func TestRequestCounts(t *testing.T) {
	f := newFixture(t)
	reader := f.reader(false)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			must(reader.Versions(t.Context(), f.repository))
			must(reader.Vet(t.Context(), must(reader.Describe(t.Context(), f.repository, "1.0.0")), signing.Signer{}))
		})
	}
	group.Wait()
	pin := must(f.install(reader)).Pin()
	// Tags, manifest, the Referrers API that is not there, its stand-in, bundle, archive.
	f.wantRequests("a cold install", 6)
	must(f.install(f.reader(false)))
	f.wantRequests("a warm install", 4)
	check(t, f.restore(f.reader(false), pin))
	f.wantRequests("a warm restore", 0)

	f.emptyCache()
	check(t, f.restore(f.reader(false), pin))
	f.wantRequests("a cold restore", 3)
}

func TestPinnedSignatureIsVerifiedOnce(t *testing.T) {
	f := newFixture(t)
	pin := must(f.install(f.reader(false))).Pin()
	reader := f.reader(false)
	restored := must(reader.Restore(t.Context(), pin))
	if must(reader.Vet(t.Context(), restored.Release, pin.Signer)).Signature.Statement != restored.Signature.Statement {
		t.Error("looking for yanks verified the pinned signature again")
	}
}

func TestOfflineUsesWhatWasLastSeen(t *testing.T) {
	f := newFixture(t)
	if _, err := f.install(f.reader(true)); !errors.Is(err, release.ErrNotCached) || !strings.Contains(err.Error(), "versions of "+f.repository) {
		t.Errorf("with an empty cache: %v", err)
	}
	must(f.install(f.reader(false)))
	f.attach(signing.Yank{Name: "notes", Version: "1.0.0"}.After(nil))
	if must(f.install(f.reader(true))).Yank != nil {
		t.Error("offline, a yank was known that was never fetched")
	}
	f.wantRequests("offline", 0)
	if must(f.install(f.reader(false))).Yank == nil || must(f.install(f.reader(true))).Yank == nil {
		t.Error("the cache hid a yank")
	}
	f.server.Stop()
	if _, err := f.install(f.reader(false)); !errors.Is(err, web.ErrUnreachable) {
		t.Errorf("with the registry down, old answers must not be used: got %v", err)
	}
}

func TestDamagedCacheHeals(t *testing.T) {
	f := newFixture(t)
	pin := must(f.install(f.reader(false))).Pin()
	for _, entry := range must(filepath.Glob(filepath.Join(f.cache.Dir, "*", "*"))) {
		check(t, os.WriteFile(entry, []byte("{}"), 0o600))
	}
	if err := f.restore(f.reader(true), pin); !errors.Is(err, release.ErrNotCached) {
		t.Errorf("offline: %v", err)
	}
	check(t, f.restore(f.reader(false), pin))
	must(f.install(f.reader(false)))
}

func TestRestoreDoesNotBelieveTheLock(t *testing.T) {
	f := newFixture(t)
	honest := must(f.install(f.reader(false))).Pin()
	yank := f.attach(signing.Yank{Name: "notes", Version: "1.0.0"}.After(nil))
	for want, forge := range map[string]func(*release.Pin){
		"pins a signature by key":     func(pin *release.Pin) { pin.Signer = must(signing.GenerateKey()).Public().Signer() },
		"pins a signature by nobody":  func(pin *release.Pin) { pin.Bundle = "" },
		"does not have the signature": func(pin *release.Pin) { pin.Bundle = digest.FromString("gone").String() },
		"does not vouch":              func(pin *release.Pin) { pin.Bundle = yank },
		"says version 2.0.0":          func(pin *release.Pin) { pin.Version = "2.0.0" },
		"not a SHA-256 digest":        func(pin *release.Pin) { pin.Manifest = "sha256:../x" },
		// Every byte is in the cache, but from another repository.
		"not found": func(pin *release.Pin) { pin.Repository = f.server.Host + "/allowed/notes" },
	} {
		pin := honest
		forge(&pin)
		if err := f.restore(f.reader(false), pin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPolicyOnRestore(t *testing.T) {
	f := newFixture(t)
	pin := must(f.install(f.reader(false))).Pin()
	f.usePolicy("allow: [{source: 'other.test/**'}]")
	f.server.TakeRequests()
	_, err := f.install(f.reader(false))
	if fault.KindOf(err) != fault.Refused || fault.KindOf(f.restore(f.reader(false), pin)) != fault.Refused {
		t.Error("a forbidden source was read")
	}
	f.wantRequests("a forbidden source", 0)

	f.usePolicy("allow: [{source: '**', approvers: [{key: key.pub}]}]")
	if err := f.restore(f.reader(false), pin); fault.KindOf(err) != fault.Refused {
		t.Errorf("with no approval: %v", err)
	}
	f.attach(signing.Approval{Name: "notes", Version: "1.0.0", ContentHash: f.files.Content})
	check(t, f.restore(f.reader(false), pin))
	f.server.TakeRequests()
	check(t, f.restore(f.reader(false), pin))
	f.wantRequests("a warm restore that needs an approval", 0)
}
