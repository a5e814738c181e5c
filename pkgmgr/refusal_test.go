package pkgmgr

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/lockfile"
	"github.com/skillpm/skillpm/pkgmgr/cache"
	"github.com/skillpm/skillpm/pkgmgr/config"
	"github.com/skillpm/skillpm/pkgmgr/release"
	"github.com/skillpm/skillpm/pkgmgr/scope"
	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/signing/policy"
	"github.com/skillpm/skillpm/skill"
)

// A forgery is a registry in which notes 1.0.0 was published honestly, and the
// means that someone with the right to push there has of altering it.
type forgery struct {
	*testing.T
	*author
	repository string
	publisher  *signing.PrivateKey
	stranger   *signing.PrivateKey
	honest     *release.Vetted
	archive    []byte
	// corrupt makes the registry change a byte of every blob that it sends.
	corrupt atomic.Bool
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newForgery(t *testing.T) *forgery {
	f := &forgery{T: t, author: newAuthor(t), stranger: orPanic(signing.GenerateKey())}
	upstream := httputil.NewSingleHostReverseProxy(orPanic(url.Parse(f.server.URL)))
	upstream.ModifyResponse = func(answer *http.Response) error {
		if f.corrupt.Load() && strings.Contains(answer.Request.URL.Path, "/blobs/") {
			body := orPanic(io.ReadAll(answer.Body))
			answer.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte("As packed"), []byte("Is packed"), 1)))
		}
		return nil
	}
	f.options.To = testenv.Serve(t, upstream).Host + "/acme"
	f.repository, f.publisher = f.options.To+"/notes", f.options.Credential.(*signing.PrivateKey)
	testenv.WriteFiles(t, f.Dir, map[string]string{"notes/skillpm.yaml": "", "notes/run.sh": "#!/bin/sh\n"})
	f.honest = f.publish("1.0.0")
	f.archive = orPanic(os.ReadFile(orPanic(orPanic(f.publishingReader()).Archive(t.Context(), f.honest.Release))))
	return f
}

func (f *forgery) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *forgery) publish(version string) *release.Vetted {
	f.options.Version = version
	orPanic(f.Publish(f.Context(), []string{"notes"}, f.options))
	reader := orPanic(f.publishingReader())
	return orPanic(reader.Vet(f.Context(), orPanic(reader.Describe(f.Context(), f.repository, version)), signing.Signer{}))
}

func (f *forgery) remote() *registry.Repository {
	return orPanic(registry.NewClient(nil).Repository(f.repository))
}

// put pushes the honest archive under a tag, with the given manifest and bundle.
func (f *forgery) put(tag string, artifact *registry.Artifact, bundle []byte) {
	f.check(f.remote().Push(f.Context(), artifact, artifact.Config.Data, bytes.NewReader(f.archive)))
	f.attach(artifact, bundle)
	f.check(f.remote().Tag(f.Context(), artifact, tag))
}

// relabel returns a manifest for the honest archive with another config, and the
// publisher's own signature of it.
func (f *forgery) relabel(edit func(*skill.Summary)) (*registry.Artifact, []byte) {
	summary := *f.honest.Summary
	edit(&summary)
	artifact := orPanic(registry.NewArtifact(registry.Release{
		Name: summary.Name, Version: summary.Version, Config: orPanic(json.Marshal(summary)),
		ArchiveDigest: digest.FromBytes(f.archive), ArchiveSize: int64(len(f.archive)),
	}))
	return artifact, f.sign(f.publisher, artifact, signing.Release{Name: summary.Name, Version: summary.Version, ContentHash: summary.Content})
}

func (f *forgery) sign(key *signing.PrivateKey, artifact *registry.Artifact, predicate signing.Predicate) []byte {
	return orPanic(key.Sign(f.Context(), signing.Subjects{Manifest: artifact.Digest.String()}, predicate))
}

// attach labels every bundle as a release, whatever it is.
func (f *forgery) attach(artifact *registry.Artifact, bundle []byte) {
	f.check(f.remote().Attach(f.Context(), artifact.Descriptor, registry.Attachment{Data: bundle, PredicateType: signing.ReleaseType}))
}

// strip empties the list of what is attached to a release.
func (f *forgery) strip(target *release.Vetted) {
	empty := []byte(`{"schemaVersion":2,"mediaType":"` + ocispec.MediaTypeImageIndex + `","manifests":[]}`)
	index := ocispec.Descriptor{MediaType: ocispec.MediaTypeImageIndex, Digest: digest.FromBytes(empty), Size: int64(len(empty))}
	f.check(f.remote().Tag(f.Context(), &registry.Artifact{Descriptor: index, Manifest: empty}, strings.Replace(target.Manifest, ":", "-", 1)))
}

// user returns someone with an empty cache who works in dir.
func (f *forgery) user(dir string) *Manager {
	return &Manager{Dir: dir, Cache: &cache.Cache{Dir: f.TempDir()}, Config: config.Config{Dir: f.TempDir()}}
}

func (f *forgery) install(user *Manager, sources ...string) error {
	plan, err := user.Install(f.Context(), InstallOptions{Sources: sources})
	if err != nil {
		return err
	}
	return errors.Join(plan.Apply(), plan.Close())
}

func (f *forgery) trusted() policy.NamedSigner {
	return orPanic(policy.SignerSpec{Name: "acme", Key: f.publisher.Public().PEM()}.Resolve())
}

func (f *forgery) verify(typed string) error {
	inspection, err := f.user(f.TempDir()).Inspect(f.Context(), typed, InspectOptions{Trusted: []policy.NamedSigner{f.trusted()}})
	if err != nil {
		return err
	}
	return inspection.Err()
}

func (f *forgery) wantRefusal(command string, err error, cause string) {
	f.Helper()
	if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), cause) {
		f.Errorf("%s: want a refusal with %q, got %v", command, cause, err)
	}
}

func TestForgedReleasesAreRefused(t *testing.T) {
	offered := func(predicate signing.Predicate) func(*forgery) {
		return func(f *forgery) {
			if approval, ok := predicate.(signing.Approval); ok {
				approval.ContentHash = f.honest.Summary.Content
				predicate = approval
			}
			f.strip(f.honest)
			f.attach(f.honest.Artifact, f.sign(f.publisher, f.honest.Artifact, predicate))
		}
	}
	for name, test := range map[string]struct {
		forge func(*forgery)
		cause string
	}{
		"a changed byte": {func(f *forgery) { f.corrupt.Store(true) }, "do not match their digest"},
		"a moved tag": {func(f *forgery) {
			f.check(f.remote().Tag(f.Context(), f.publish("0.9.0").Artifact, "1.0.0"))
		}, "holds notes 0.9.0, not notes 1.0.0"},
		"an old release under a new tag": {func(f *forgery) {
			f.check(f.remote().Tag(f.Context(), f.honest.Artifact, "2.0.0"))
		}, "holds notes 1.0.0, not notes 2.0.0"},
		"an old release under a new name": {func(f *forgery) {
			f.repository += "-pro"
			f.put("1.0.0", f.honest.Artifact, f.honest.Signature.Data)
		}, "not notes-pro"},
		"an old signature on a new manifest": {func(f *forgery) {
			artifact, _ := f.relabel(func(summary *skill.Summary) { summary.Version = "2.0.0" })
			f.put("2.0.0", artifact, f.honest.Signature.Data)
		}, "the signature is invalid"},
		"an old archive signed as a new version": {func(f *forgery) {
			artifact, bundle := f.relabel(func(summary *skill.Summary) { summary.Version = "2.0.0" })
			f.put("2.0.0", artifact, bundle)
		}, "disagree on the version"},
		"a config that hides a capability": {func(f *forgery) {
			artifact, bundle := f.relabel(func(summary *skill.Summary) { summary.Capabilities = nil })
			f.put("1.0.0", artifact, bundle)
		}, "disagree on the capabilities"},
		"a yank offered as a release":      {offered(signing.Yank{Name: "notes", Version: "1.0.0", Undo: true}), "does not vouch"},
		"an approval offered as a release": {offered(signing.Approval{Name: "notes", Version: "1.0.0"}), "does not vouch"},
		"only a damaged signature, with a good older version": {func(f *forgery) {
			newer := f.publish("1.1.0")
			f.strip(newer)
			f.attach(newer.Artifact, newer.Signature.Data[1:])
		}, "the signature is invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForgery(t)
			test.forge(f)
			project := t.TempDir()
			f.wantRefusal("install", f.install(f.user(project), f.repository), test.cause)
			f.wantRefusal("verify", f.verify(f.repository), test.cause)
			if _, err := os.Stat(filepath.Join(project, ".claude", "skills", "notes")); err == nil {
				t.Error("the skill was installed all the same")
			}
		})
	}
}

func TestStrippedSignatureIsRefused(t *testing.T) {
	f := newForgery(t)
	pinned, ruled := f.user(t.TempDir()), f.user(t.TempDir())
	f.check(f.install(pinned, f.repository))
	f.strip(f.publish("1.1.0"))

	f.wantRefusal("verify", f.verify(f.repository), "published with a signature, which is gone")
	f.wantRefusal("install over a pinned signer", f.install(pinned, f.repository+"@1.1.0"), "sign")
	testenv.WriteFiles(t, ruled.Dir, map[string]string{
		policy.ProjectFileName: "allow: [{source: '**', signers: [{key: acme.pub}]}]", "acme.pub": f.publisher.Public().PEM(),
	})
	f.wantRefusal("install under a policy", f.install(ruled, f.repository), "allow.signers")
}

func TestLockThatNamesAFalseSignerIsRefused(t *testing.T) {
	f := newForgery(t)
	f.options.Credential = f.stranger
	f.publish("1.1.0")
	user := f.user(t.TempDir())
	f.check(f.install(user, f.repository))
	path := filepath.Join(user.Dir, lockfile.LockName)
	forged := strings.Replace(string(orPanic(os.ReadFile(path))), f.stranger.Public().Signer().Key, f.publisher.Public().Signer().Key, 1)
	testenv.WriteFiles(t, user.Dir, map[string]string{lockfile.LockName: forged})

	report := orPanic(user.VerifyScope(t.Context(), scope.Choice{}, f.trusted()))
	f.wantRefusal("verify", report.Err(), "notes")
	f.wantRefusal("install", f.install(user), "the lock says that")
}

func TestStrangersAndJunkChangeNothing(t *testing.T) {
	f := newForgery(t)
	newer := f.publish("1.1.0")
	f.attach(newer.Artifact, []byte("junk"))
	f.attach(newer.Artifact, f.sign(f.stranger, newer.Artifact, *newer.Signature.Release))
	f.attach(newer.Artifact, f.sign(f.stranger, newer.Artifact, signing.Yank{Name: "notes", Version: "1.1.0"}.After(nil)))

	f.check(f.verify(f.repository + "@1.1.0"))
	user := f.user(t.TempDir())
	f.check(f.install(user, f.repository))
	if got := orPanic(user.List(t.Context(), scope.Choice{})).Skills[0]; got.Version != "1.1.0" || got.Signer != f.publisher.Public().Signer() {
		t.Errorf("installed %+v", got)
	}

	// Nor does moving the tag change what a lock restores.
	f.check(f.remote().Tag(t.Context(), f.honest.Artifact, "1.1.0"))
	f.check(os.RemoveAll(filepath.Join(user.Dir, ".claude")))
	clone := f.user(user.Dir)
	f.check(f.install(clone))
	f.check(orPanic(clone.VerifyScope(t.Context(), scope.Choice{})).Err())
}

func TestOtherToolsArtifactInstallsAndRestores(t *testing.T) {
	f := newForgery(t)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	f.check(errors.Join(files.AddFS(os.DirFS(filepath.Join(f.Dir, "glossary"))), files.Close(), zipped.Close()))
	manifest := orPanic(json.Marshal(ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: ocispec.MediaTypeImageManifest,
		Config:    ocispec.DescriptorEmptyJSON,
		Layers:    []ocispec.Descriptor{{MediaType: ocispec.MediaTypeImageLayerGzip, Digest: digest.FromBytes(packed.Bytes()), Size: int64(packed.Len())}},
	}))
	child := orPanic(registry.ReadArtifact(manifest, nil))
	index := orPanic(json.Marshal(ocispec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex, Manifests: []ocispec.Descriptor{child.Descriptor},
	}))
	f.repository = f.options.To + "/glossary"
	f.check(f.remote().Push(t.Context(), child, child.Config.Data, bytes.NewReader(packed.Bytes())))
	f.check(f.remote().Tag(t.Context(), child, "0.1.0"))
	f.check(f.remote().Tag(t.Context(), orPanic(registry.ReadArtifact(index, func(digest.Digest) ([]byte, error) { return manifest, nil })), "latest"))

	for _, typed := range []string{f.repository, f.repository + ":latest"} {
		f.wantRefusal("verify", f.verify(typed), "it is unsigned")
		project := t.TempDir()
		f.check(f.install(f.user(project), typed))
		f.check(os.RemoveAll(filepath.Join(project, ".claude")))
		f.check(f.install(f.user(project)))
		got := testenv.Contents(t, filepath.Join(project, ".claude", "skills", "glossary"))
		if !maps.Equal(got, testenv.Contents(t, filepath.Join(f.Dir, "glossary"))) {
			t.Errorf("%s restored as %v", typed, got)
		}
	}
}
