package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/signing"
)

// publishers is how many publish at once. Each has a token, as writes are limited by token.
const publishers = 8

// install is what skillpm needs to fetch one signed release.
type install struct {
	repository                   string
	manifest, signature, archive digest.Digest
}

// reads returns the requests of an install. The config and the bundle are
// embedded in their manifests. A registry without the Referrers API is read
// under the fallback tag, and spared the request that finds that out.
func (i install) reads(hasReferrers bool) []string {
	base := "/v2/" + i.repository
	signatures := base + "/manifests/" + fallbackTag(i.manifest)
	if hasReferrers {
		signatures = base + "/referrers/" + i.manifest.String()
	}
	return []string{base + "/tags/list", base + "/manifests/1.0.0", signatures, base + "/manifests/" + i.signature.String(), base + "/blobs/" + i.archive.String()}
}

func fallbackTag(subject digest.Digest) string { return "sha256-" + subject.Encoded() }

// seed publishes every skill to ours, and those to be installed to theirs too.
func seed(ctx context.Context, skills *corpus, count int, ours, theirs *process) ([]install, error) {
	key, err := signing.GenerateKey()
	if err != nil {
		return nil, err
	}
	installs := make([]install, min(count, installed))
	group, ctx := errgroup.WithContext(ctx)
	for publisher := range publishers {
		client := ours.Client
		client.Token = ours.tokens[publisher]
		group.Go(func() error {
			for n := publisher; n < count && ctx.Err() == nil; n += publishers {
				if n%1000 == 0 {
					log.Printf("publishing: %d of %d", n, count)
				}
				published := client.Get("/v2/"+skills.repository(n)+"/tags/list").Status == http.StatusOK
				if published && n >= len(installs) {
					continue
				}
				release, err := skills.skill(n).Pack()
				if err == nil && !published {
					err = client.Publish(release)
				}
				if err == nil && n < len(installs) {
					installs[n], err = signOnBoth(release, key, client, theirs.Client)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", skills.repository(n), err)
				}
			}
			return ctx.Err()
		})
	}
	return installs, group.Wait()
}

func signOnBoth(release *servertest.Release, key *signing.PrivateKey, ours, theirs servertest.Client) (install, error) {
	bundle, err := release.Sign(key, release.Statement(signing.Evals{Skipped: "a benchmark"}))
	if err != nil {
		return install{}, err
	}
	if err := theirs.Publish(release, bundle); err != nil {
		return install{}, err
	}
	signature, err := ours.Attach(release, registry.BundleMediaType, bundle)
	if err != nil {
		return install{}, err
	}
	size := len(ours.Get("/v2/" + release.Repository + "/manifests/" + signature.String()).Body)
	index, err := json.Marshal(ocispec.Index{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: ocispec.MediaTypeImageIndex,
		Manifests: []ocispec.Descriptor{{MediaType: ocispec.MediaTypeImageManifest, Digest: signature, Size: int64(size), ArtifactType: registry.BundleMediaType}},
	})
	if err != nil {
		return install{}, err
	}
	path := "/v2/" + release.Repository + "/manifests/" + fallbackTag(release.Artifact.Digest)
	if answer := theirs.Do(http.MethodPut, path, index, "Content-Type: "+ocispec.MediaTypeImageIndex); answer.Status != http.StatusCreated {
		return install{}, answer
	}
	return install{release.Repository, release.Artifact.Digest, signature, release.Artifact.Layer.Digest}, nil
}
