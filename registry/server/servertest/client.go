package servertest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/skillpm/skillpm/registry"
)

// Client sends requests to one registry. It follows no redirect.
type Client struct {
	URL       string
	Token     string
	Transport http.RoundTripper // by default http.DefaultTransport
}

// Response is a whole answer. Its status is 0, and its body the error, if the
// request failed. As an error it is an answer that was not wanted.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

func (r Response) Error() string { return fmt.Sprintf("%d %s", r.Status, r.Body) }

func (r Response) unless(status int) error {
	if r.Status == status {
		return nil
	}
	return r
}

// Do sends a request. Each header is "Name: value".
func (c Client) Do(method, path string, body []byte, headers ...string) Response {
	request, err := http.NewRequest(method, c.URL+path, bytes.NewReader(body)) //nolint:noctx // it ends with its test
	if err != nil {
		return Response{Body: err.Error()}
	}
	if c.Token != "" {
		request.SetBasicAuth("test", c.Token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(request)
	if err != nil {
		return Response{Body: err.Error()}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return Response{Body: err.Error()}
	}
	return Response{response.StatusCode, response.Header, string(data)}
}

// Get sends a GET request.
func (c Client) Get(path string, headers ...string) Response {
	return c.Do(http.MethodGet, path, nil, headers...)
}

// PushBlobs uploads blobs to a repository.
func (c Client) PushBlobs(repository string, blobs ...[]byte) error {
	for _, blob := range blobs {
		started := c.Do(http.MethodPost, "/v2/"+repository+"/blobs/uploads/", nil)
		if err := started.unless(http.StatusAccepted); err != nil {
			return err
		}
		location := strings.TrimPrefix(started.Header.Get("Location"), c.URL) + "&digest=" + digest.FromBytes(blob).String()
		if err := c.Do(http.MethodPut, location, blob).unless(http.StatusCreated); err != nil {
			return err
		}
	}
	return nil
}

// PutManifest puts a manifest under a tag or its digest.
func (c Client) PutManifest(repository, reference string, manifest []byte) error {
	path := "/v2/" + repository + "/manifests/" + reference
	return c.Do(http.MethodPut, path, manifest, "Content-Type: "+ocispec.MediaTypeImageManifest).unless(http.StatusCreated)
}

// Publish uploads a release, attaches the bundles, and then tags it.
func (c Client) Publish(release *Release, bundles ...[]byte) error {
	if err := c.PushBlobs(release.Repository, release.Config, release.Archive); err != nil {
		return err
	}
	for _, bundle := range bundles {
		if _, err := c.Attach(release, registry.BundleMediaType, bundle); err != nil {
			return err
		}
	}
	return c.PutManifest(release.Repository, release.Summary.Version, release.Artifact.Manifest)
}

// Attach adds a referrer with one layer to a release, and returns its digest.
func (c Client) Attach(release *Release, mediaType string, layer []byte) (digest.Digest, error) {
	manifest, err := Referrer(release, mediaType, layer)
	if err != nil {
		return "", err
	}
	if err := c.PushBlobs(release.Repository, ocispec.DescriptorEmptyJSON.Data, layer); err != nil {
		return "", err
	}
	id := digest.FromBytes(manifest)
	return id, c.PutManifest(release.Repository, id.String(), manifest)
}

// Referrer returns the manifest that attaches a layer to a release.
func Referrer(release *Release, mediaType string, layer []byte) ([]byte, error) {
	return json.Marshal(ocispec.Manifest{
		Versioned:    specs.Versioned{SchemaVersion: 2},
		MediaType:    ocispec.MediaTypeImageManifest,
		ArtifactType: mediaType,
		Config:       ocispec.DescriptorEmptyJSON,
		Layers:       []ocispec.Descriptor{content.NewDescriptorFromBytes(mediaType, layer)},
		Subject:      &release.Artifact.Descriptor,
	})
}
