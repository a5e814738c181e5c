package cli

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommand("push-tar NAME REPOSITORY TAG FILE", func(ts *testscript.TestScript, args []string) {
		base := serverNamed(ts, args[0]).URL + "/v2/" + args[1]
		send := func(method, address, mediaType, body string) (location string) {
			request, err := http.NewRequest(method, address, strings.NewReader(body)) //nolint:noctx // on loopback
			ts.Check(err)
			request.Header.Set("Content-Type", mediaType)
			response, err := http.DefaultClient.Do(request)
			ts.Check(err)
			ts.Check(response.Body.Close())
			if response.StatusCode >= http.StatusMultipleChoices {
				ts.Fatalf("%s %s: %s", method, address, response.Status)
			}
			return response.Header.Get("Location")
		}
		push := func(mediaType, blob string) ocispec.Descriptor {
			sum := digest.FromString(blob)
			upload := send(http.MethodPost, base+"/blobs/uploads/", "", "")
			send(http.MethodPut, upload+"&digest="+sum.String(), "application/octet-stream", blob)
			return ocispec.Descriptor{MediaType: mediaType, Digest: sum, Size: int64(len(blob))}
		}
		manifest, err := json.Marshal(ocispec.Manifest{
			Versioned: specs.Versioned{SchemaVersion: 2},
			MediaType: ocispec.MediaTypeImageManifest,
			Config:    push(ocispec.MediaTypeEmptyJSON, "{}"),
			Layers:    []ocispec.Descriptor{push(ocispec.MediaTypeImageLayerGzip, ts.ReadFile(args[3]))},
		})
		ts.Check(err)
		send(http.MethodPut, base+"/manifests/"+args[2], ocispec.MediaTypeImageManifest, string(manifest))
	})
}
