package registry_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/registry"
)

var config, archive = []byte(`{"name":"notes"}`), []byte("the archive")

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

func newArtifact(version string) *registry.Artifact {
	return must(registry.NewArtifact(registry.Release{
		Name: "notes", Version: version, Config: config, ArchiveDigest: digest.FromBytes(archive), ArchiveSize: int64(len(archive)),
	}))
}

func bundle(text string) registry.Attachment {
	return registry.Attachment{Data: []byte(text), PredicateType: "https://example.com/v1"}
}

// An interceptor may answer a request in the registry's place, and says if it did.
type interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler) bool

// pushed returns a repository that holds one untagged release, and a way to
// make its registry misbehave.
func pushed(t *testing.T) (*registry.Repository, *registry.Artifact, *testenv.Server, func(interceptor)) {
	testenv.UseHome(t)
	var intercept atomic.Pointer[interceptor]
	next := testenv.RegistryHandler(t, testenv.Anonymous)
	server := testenv.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if try := intercept.Load(); try == nil || !(*try)(w, r, next) {
			next.ServeHTTP(w, r)
		}
	}))
	repository, artifact := must(registry.NewClient(nil).Repository(server.Host+"/acme/notes")), newArtifact("1.0.0")
	check(t, repository.Push(t.Context(), artifact, config, bytes.NewReader(archive)))
	return repository, artifact, server, func(try interceptor) { intercept.Store(&try) }
}

// tampering changes the bytes of the answers whose path holds part.
func tampering(part string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) bool {
		if !strings.Contains(r.URL.Path, part) {
			return false
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.Write(bytes.ToUpper(answer.Body.Bytes()))
		return true
	}
}

func TestRoundTrip(t *testing.T) {
	repository, artifact, server, _ := pushed(t)
	ctx := t.Context()
	if _, err := repository.Manifest(ctx, "1.0.0"); !errors.Is(err, registry.ErrNotFound) {
		t.Fatalf("before tagging: %v", err)
	}
	check(t, repository.Attach(ctx, artifact.Descriptor, bundle("bundle")))
	for _, tag := range []string{"1.0.0", "1.10.0", "1.9.0", "2.0.0-rc.1", "latest", "v3.0.0", "4.0", "01.0.0"} {
		check(t, repository.Tag(ctx, artifact, tag))
	}
	if got := fmt.Sprint(must(repository.Versions(ctx))); got != "[2.0.0-rc.1 1.10.0 1.9.0 1.0.0]" {
		t.Errorf("versions are %s", got)
	}

	server.TakeRequests()
	read := must(registry.ReadArtifact(must(repository.Manifest(ctx, "1.0.0")), nil))
	if read.Digest != newArtifact("1.0.0").Digest || read.Foreign() || read.Layer.Annotations[ocispec.AnnotationTitle] != "notes-1.0.0.skill" {
		t.Errorf("read back %s", read.Manifest)
	}
	if got := must(repository.Blob(ctx, read.Config, 100)); !bytes.Equal(got, config) {
		t.Errorf("the config is %s", got)
	}
	if got := must(repository.Blob(ctx, read.Layer, 100)); !bytes.Equal(got, archive) {
		t.Errorf("the archive is %s", got)
	}
	bundles := must(repository.Bundles(ctx, read.Digest, nil))
	if len(bundles) != 1 || string(bundles[0].Data) != "bundle" || len(must(repository.Bundles(ctx, read.Digest, bundles))) != 1 {
		t.Errorf("the bundles are %v", bundles)
	}
	// The manifest, the archive, the list of bundles twice, and the bundle once.
	if requests := server.TakeRequests(); len(requests) != 5 {
		t.Errorf("made the requests %q", requests)
	}
	if _, err := repository.Blob(ctx, read.Layer, 5); err == nil {
		t.Error("a blob passed its limit")
	}
	if got := must(registry.NewClient(nil).Catalog(ctx, server.Host)); len(got) != 1 || got[0] != repository.Name() {
		t.Errorf("the catalog is %q", got)
	}
}

func TestPagedTagsAreWholeOrAnError(t *testing.T) {
	repository, artifact, _, intercept := pushed(t)
	for i := range 5 {
		check(t, repository.Tag(t.Context(), artifact, fmt.Sprintf("1.%d.0", i)))
	}
	var broken atomic.Bool
	intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.URL.RawQuery == "" {
			r.URL.RawQuery = "n=2"
		} else if broken.Load() {
			w.WriteHeader(http.StatusBadRequest)
			return true
		}
		return false
	})
	if versions := must(repository.Versions(t.Context())); len(versions) != 5 {
		t.Errorf("got %v", versions)
	}
	broken.Store(true)
	if versions, err := repository.Versions(t.Context()); err == nil {
		t.Errorf("a failed page gave %v", versions)
	}
	intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		w.Header().Set("Link", `<?again>; rel="next"`)
		io.WriteString(w, `{"tags":["1.0.0"]}`)
		return true
	})
	if versions, err := repository.Versions(t.Context()); err == nil {
		t.Errorf("an endless list gave %v", versions)
	}
}

func TestChangedBytesAreRefused(t *testing.T) {
	repository, artifact, _, intercept := pushed(t)
	intercept(tampering("sha256:"))
	_, manifestErr := repository.Manifest(t.Context(), artifact.Digest.String())
	forged := artifact.Config
	forged.Data = []byte(`{"name":"other"}`)
	_, configErr := repository.Blob(t.Context(), forged, 100)
	for _, err := range []error{manifestErr, configErr} {
		if !errors.Is(err, registry.ErrCorrupt) || fault.KindOf(err) != fault.Refused {
			t.Errorf("got %v", err)
		}
	}
}

func TestAttachWritesAgainWhenItsEntryIsLost(t *testing.T) {
	repository, artifact, _, intercept := pushed(t)
	var losses atomic.Int32
	intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		lost := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/sha256-") && losses.Add(1) <= 2
		if lost {
			w.WriteHeader(http.StatusCreated)
		}
		return lost
	})
	check(t, repository.Attach(t.Context(), artifact.Descriptor, bundle("bundle")))
	if bundles := must(repository.Bundles(t.Context(), artifact.Digest, nil)); len(bundles) != 1 || losses.Load() != 3 {
		t.Errorf("%d bundles after %d writes", len(bundles), losses.Load())
	}
}

// The slow writer reads the list, and writes it only after the quick one has
// attached, read the list back and reported success.
func TestAttachPutsBackWhatItOverwrote(t *testing.T) {
	slow, artifact, _, intercept := pushed(t)
	quick := must(registry.NewClient(nil).Repository(slow.Name()))
	var overtaken atomic.Bool
	intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/sha256-") && !overtaken.Swap(true) {
			if err := quick.Attach(t.Context(), artifact.Descriptor, bundle("a yank")); err != nil {
				t.Error(err)
			}
		}
		return false
	})
	check(t, slow.Attach(t.Context(), artifact.Descriptor, bundle("an approval")))
	if bundles := must(slow.Bundles(t.Context(), artifact.Digest, nil)); len(bundles) != 2 {
		t.Errorf("%d of 2 bundles are left", len(bundles))
	}
}

func TestPushMountsTheEmptyConfigIfItMay(t *testing.T) {
	_, artifact, server, intercept := pushed(t)
	client := registry.NewClient(nil)
	push := func(name string) int {
		repository := must(client.Repository(server.Host + "/acme/" + name))
		server.TakeRequests()
		check(t, repository.Push(t.Context(), artifact, config, bytes.NewReader(archive), bundle("a signature")))
		return len(server.TakeRequests())
	}
	first, second := push("first"), push("second")
	intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.URL.Query().Has("mount") {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.URL.Query().Has("mount")
	})
	if refused := push("third"); first != 13 || second != 12 || refused != 14 {
		t.Errorf("the pushes took %d, %d and %d requests", first, second, refused)
	}
}

func TestJunkIsPassedOverButFailureIsNot(t *testing.T) {
	repository, artifact, server, intercept := pushed(t)
	large := bytes.Repeat([]byte("b"), 40<<10) // too large to embed
	check(t, repository.Attach(t.Context(), artifact.Descriptor, bundle(string(large))))
	good := must(repository.Bundles(t.Context(), artifact.Digest, nil))[0]
	entries := []ocispec.Descriptor{
		{Digest: "../../x"},
		{Digest: digest.FromString("deleted")},
		{Digest: artifact.Digest, ArtifactType: registry.BundleMediaType},
		{Digest: digest.FromString("never asked for"), ArtifactType: "application/spdx+json"},
		{Digest: good.Referrer, ArtifactType: ocispec.MediaTypeEmptyJSON}, // as cosign lists it
	}
	listing := func(then interceptor) interceptor {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) bool {
			if !strings.Contains(r.URL.Path, "/referrers/") {
				return then != nil && then(w, r, next)
			}
			w.Header().Set("Content-Type", ocispec.MediaTypeImageIndex)
			return json.NewEncoder(w).Encode(ocispec.Index{Manifests: entries}) == nil
		}
	}
	repository = must(registry.NewClient(nil).Repository(server.Host + "/acme/notes"))

	intercept(listing(nil))
	if bundles := must(repository.Bundles(t.Context(), artifact.Digest, nil)); len(bundles) != 1 || !bytes.Equal(bundles[0].Data, large) {
		t.Errorf("got %d bundles", len(bundles))
	}
	intercept(listing(tampering(good.Digest.String())))
	if bundles := must(repository.Bundles(t.Context(), artifact.Digest, nil)); len(bundles) != 1 || bundles[0].Data != nil {
		t.Error("a damaged bundle must be listed, without its bytes")
	}
	intercept(listing(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) bool {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}))
	if _, err := repository.Bundles(t.Context(), artifact.Digest, nil); err == nil || !strings.Contains(err.Error(), "limiting requests") {
		t.Errorf("a busy registry gave %v", err)
	}
	for i := range registry.MaxBundles {
		entries = append(entries, ocispec.Descriptor{Digest: digest.FromString(fmt.Sprint(i))})
	}
	intercept(listing(nil))
	if _, err := repository.Bundles(t.Context(), artifact.Digest, nil); err == nil {
		t.Error("a flood of referrers was cut short in silence")
	}
}

func TestPushSurvivesAnOutageAndQuotesARefusal(t *testing.T) {
	repository, artifact, _, intercept := pushed(t)
	var uploads, manifests atomic.Int32
	intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		switch {
		case r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/uploads/") && uploads.Add(1) <= 2:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		case strings.Contains(r.URL.Path, "/manifests/sha256:") && manifests.Add(1) == 1:
			w.WriteHeader(http.StatusBadRequest)
			io.WriteString(w, `{"errors":[{"code":"MANIFEST_BLOB_UNKNOWN"}]}`)
		case strings.HasSuffix(r.URL.Path, "/1.0.0"):
			w.WriteHeader(http.StatusForbidden)
			io.WriteString(w, `{"errors":[{"code":"DENIED","message":"hooks are not allowed here"}]}`)
		default:
			return false
		}
		return true
	})
	check(t, repository.Push(t.Context(), artifact, config, bytes.NewReader(archive)))
	err := repository.Tag(t.Context(), artifact, "1.0.0")
	if fault.KindOf(err) != fault.Refused || !strings.HasSuffix(err.Error(), "the registry refused the push: hooks are not allowed here") {
		t.Errorf("got %v", err)
	}
}

func TestReadArtifactGoesByTheLayer(t *testing.T) {
	manifest := func(configType string, layerTypes ...string) []byte {
		document := ocispec.Manifest{Config: ocispec.Descriptor{MediaType: configType, Digest: digest.FromString("")}}
		for _, layerType := range layerTypes {
			document.Layers = append(document.Layers, ocispec.Descriptor{MediaType: layerType, Digest: digest.FromString(layerType)})
		}
		return must(json.Marshal(document))
	}
	const arconia, redHat = "application/vnd.agentskills.skill.content.v1.tar+gzip", "application/vnd.redhat.agentskill.layer.v1.tar+gzip"
	index := must(json.Marshal(ocispec.Index{Manifests: []ocispec.Descriptor{{Digest: digest.FromString("child")}}}))
	for name, test := range map[string]struct {
		manifest, child []byte
		layer           string
	}{
		"ours":                {manifest: newArtifact("1.0.0").Manifest, layer: registry.LayerMediaType},
		"Arconia":             {manifest: manifest("x", arconia), layer: arconia},
		"with a README":       {manifest: manifest("x", "text/markdown", redHat), layer: redHat},
		"ToolHive":            {manifest: index, child: manifest("x", ocispec.MediaTypeImageLayerGzip), layer: ocispec.MediaTypeImageLayerGzip},
		"a container":         {manifest: manifest("x", ocispec.MediaTypeImageLayerGzip, ocispec.MediaTypeImageLayerGzip)},
		"two of our layers":   {manifest: manifest(registry.ConfigMediaType, registry.LayerMediaType, registry.LayerMediaType)},
		"our config, a tar":   {manifest: manifest(registry.ConfigMediaType, arconia)},
		"our layer alone":     {manifest: manifest("x", registry.LayerMediaType)},
		"ours behind index":   {manifest: index, child: newArtifact("1.0.0").Manifest},
		"an index of indexes": {manifest: index, child: index},
		"a bad digest":        {manifest: bytes.ReplaceAll(manifest("x", arconia), []byte("sha256:"), []byte("../"))},
		"not JSON":            {manifest: []byte("<html>")},
	} {
		artifact, err := registry.ReadArtifact(test.manifest, func(digest.Digest) ([]byte, error) { return test.child, nil })
		switch {
		case test.layer == "" && errors.Is(err, registry.ErrNotSkill):
		case err != nil || artifact.Layer.MediaType != test.layer || artifact.Digest != digest.FromBytes(test.manifest):
			t.Errorf("%s: got %+v, %v", name, artifact, err)
		}
	}
}

func FuzzReadArtifact(f *testing.F) {
	f.Add(newArtifact("1.0.0").Manifest)
	f.Add([]byte(`{"manifests":[{"digest":"sha256:"}],"layers":[null]}`))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		artifact, err := registry.ReadArtifact(manifest, func(digest.Digest) ([]byte, error) { return manifest, nil })
		if err == nil && registry.CheckDigest(artifact.Layer.Digest) != nil {
			t.Errorf("accepted the layer %q", artifact.Layer.Digest)
		}
	})
}
