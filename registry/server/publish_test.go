package server_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/skillpm/skillpm/registry"
	"github.com/skillpm/skillpm/registry/server"
	"github.com/skillpm/skillpm/registry/server/servertest"
	"github.com/skillpm/skillpm/registry/server/token"
	"github.com/skillpm/skillpm/signing"
	"github.com/skillpm/skillpm/skill"
)

func TestOfConcurrentPublishesOfOneVersionOneWins(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	releases, outcomes := make([]*Release, 32), make([]error, 32)
	var group sync.WaitGroup
	for i := range releases {
		releases[i] = pack(t, Skill{Repository: "acme/notes", Body: fmt.Sprint("attempt ", i)})
		group.Go(func() { outcomes[i] = f.Publish(releases[i]) })
	}
	group.Wait()

	winners := 0
	for i, outcome := range outcomes {
		if outcome != nil {
			expect(t, outcome, http.StatusConflict, "already published")
			continue
		}
		winners++
		equal(t, f.Get("/v2/acme/notes/manifests/1.0.0").Body, string(releases[i].Artifact.Manifest))
		must(t, f.Publish(releases[i])) // the same again is no conflict
	}
	equal(t, winners, 1)
}

func TestConcurrentAttachesAllSurvive(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	release := f.publish(Skill{Repository: "acme/notes"})
	referrers := "/v2/acme/notes/referrers/" + release.Artifact.Digest.String()
	expect(t, f.Get(referrers), http.StatusOK, `"manifests":[]`)

	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() {
			id, err := f.Attach(release, fmt.Sprint("application/vnd.example.kind", i%2), fmt.Append(nil, "note ", i))
			if err != nil || !strings.Contains(f.Get(referrers).Body, id.String()) {
				t.Errorf("attach %d is not listed straight away: %v", i, err)
			}
		})
	}
	group.Wait()
	equal(t, len(decode[ocispec.Index](t, f.Get(referrers)).Manifests), 32)
	filtered := f.Get(referrers + "?artifactType=application/vnd.example.kind1")
	equal(t, len(decode[ocispec.Index](t, filtered).Manifests), 16)
	equal(t, filtered.Header.Get("OCI-Filters-Applied"), "artifactType")
}

func TestTheGateRefusesAReleaseThatMisdescribesItself(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	scripted := Skill{Repository: "acme/notes", Files: map[string]string{"run.sh": "#!/bin/sh\n"}}
	for reason, alter := range map[string]func(*Release){
		"archive is not valid":         func(r *Release) { r.Archive = []byte("not a zip") },
		"disagree on the content hash": func(r *Release) { r.Archive = pack(t, Skill{Repository: "acme/notes", Body: "other"}).Archive },
		"disagree on the capabilities": func(r *Release) { r.Summary.Capabilities = nil },
		"disagree on the version":      func(r *Release) { r.Summary.Version = "2.0.0" },
		"not payroll":                  func(r *Release) { r.Repository = "acme/payroll" },
	} {
		release := pack(t, scripted)
		alter(release)
		must(t, release.Seal())
		expect(t, f.Publish(release), http.StatusForbidden, reason)
	}

	release := pack(t, Skill{Repository: "acme/notes", Body: "never uploaded"})
	expect(t, f.PutManifest("acme/notes", "1.0.0", release.Artifact.Manifest), http.StatusForbidden, "has not been pushed")
	must(t, f.PushBlobs("acme/notes", release.Config, release.Archive))
	expect(t, f.PutManifest("acme/notes", "3.0.0", release.Artifact.Manifest), http.StatusForbidden, "not notes 3.0.0")
	expect(t, f.Publish(release, []byte(`{"forged": true}`)), http.StatusForbidden, "signature is invalid")
	expect(t, f.Get("/v2/acme/notes/tags/list"), http.StatusNotFound)
}

func TestTheGateAppliesThePolicy(t *testing.T) {
	t.Parallel()
	publisher, security, stranger := newKey(t), newKey(t), newKey(t)
	f := start(t, withPolicy(t, `
allow:
  - source: skills.example.com/acme/**
    signers: [{key: publisher.pub}]
    approvers: [{key: security.pub}]
    evals: passed
deny:
  capabilities: [scripts]
`, map[string]*signing.PrivateKey{"publisher": publisher, "security": security}))

	evals := func(triggers int) signing.Evals {
		return signing.Evals{Cases: []signing.EvalCase{{Query: "yes", ShouldTrigger: true, Triggers: triggers, Runs: 3}, {Query: "no", Runs: 3}}}
	}
	for i, each := range []struct {
		skill            Skill
		signer, approver *signing.PrivateKey
		triggers         int
		rule             string
	}{
		{Skill{Repository: "other/notes"}, publisher, security, 3, "allow"},
		{Skill{}, nil, nil, 3, "allow.signers"},
		{Skill{}, stranger, security, 3, "allow.signers"},
		{Skill{}, publisher, stranger, 3, "allow.approvers"},
		{Skill{}, publisher, security, 0, "allow.evals"},
		{Skill{Files: map[string]string{"run.sh": "#!/bin/sh\n"}}, publisher, security, 3, "deny.capabilities"},
		{Skill{}, publisher, security, 3, ""},
	} {
		if each.skill.Version = fmt.Sprint("1.0.", i); each.skill.Repository == "" {
			each.skill.Repository = "acme/notes"
		}
		release := pack(t, each.skill)
		var bundles [][]byte
		if each.signer != nil {
			approval := signing.Approval{Name: "notes", Version: each.skill.Version, ContentHash: release.Summary.Content}
			bundles = [][]byte{sign(t, release, each.signer, release.Statement(evals(each.triggers))), sign(t, release, each.approver, approval)}
		}
		if err := f.Publish(release, bundles...); each.rule == "" {
			must(t, err)
		} else {
			expect(t, err, http.StatusForbidden, "the registry's policy", "("+each.rule)
		}
	}
	expect(t, f.Get("/v2/acme/notes/tags/list"), http.StatusOK, `["1.0.6"]`)
	expect(t, f.Get("/skills/acme/notes"), http.StatusOK, "<b>publisher</b>", "<b>security</b>", "2 of 2 cases passed")
}

func TestWhatHasNotPassedTheGateCannotBeReached(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	release := pack(t, Skill{Repository: "acme/notes"})
	id, manifest := release.Artifact.Digest, release.Artifact.Manifest
	must(t, f.PushBlobs("acme/notes", release.Config, release.Archive))
	must(t, f.PutManifest("acme/notes", id.String(), manifest))

	expect(t, f.Get("/v2/acme/notes/manifests/"+id.String()), http.StatusOK)
	expect(t, f.reader().Get("/v2/acme/notes/manifests/"+id.String()), http.StatusNotFound)
	for _, path := range listsOfEverything() {
		equal(t, strings.Contains(f.Get(path).Body, "notes"), false)
	}
	for tag, reason := range map[string]string{
		"latest":                 "already published",
		"v1.0.0":                 "looks like a version",
		"sha256-" + id.Encoded(): "Referrers API",
	} {
		expect(t, f.PutManifest("acme/notes", tag, manifest), http.StatusForbidden, reason)
	}

	disguised := bytes.Replace(manifest, []byte("{"), fmt.Appendf(nil, `{"subject":{"mediaType":"x/y","digest":%q,"size":1},`, id), 1)
	expect(t, f.PutManifest("acme/notes", digest.FromBytes(disguised).String(), disguised), http.StatusForbidden, "cannot also be a skill")
	expect(t, f.PutManifest("acme/notes", "1.0.0", disguised), http.StatusForbidden, "cannot have a subject")
	index := fmt.Appendf(nil, `{"schemaVersion":2,"manifests":[{"mediaType":%q,"digest":%q,"size":%d}]}`, ocispec.MediaTypeImageManifest, id, len(manifest))
	expect(t, f.Do(http.MethodPut, "/v2/acme/notes/manifests/1.0.0", index, "Content-Type: "+ocispec.MediaTypeImageIndex), http.StatusBadRequest)
}

func TestAPublisherCanNeitherMoveNorDeleteARelease(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	first := f.publish(Skill{Repository: "acme/notes", Version: "1.0.0-rc"})
	signature, err := f.Attach(first, registry.BundleMediaType, sign(t, first, newKey(t), first.Statement(signing.Evals{})))
	must(t, err)
	rival := pack(t, Skill{Repository: "acme/notes", Version: "1.0.0-rc", Body: "other"})
	expect(t, f.Publish(rival), http.StatusConflict)
	expect(t, f.admin().Publish(rival), http.StatusConflict)
	expect(t, f.Publish(pack(t, Skill{Repository: "acme/notes", Version: "1.0.0-RC"})), http.StatusConflict, "case")
	for _, spelling := range []string{"1.0.0-rc/", "./1.0.0-rc", "/1.0.0-rc", "x/../1.0.0-rc", "1.0.0-rc%2F", "%31.0.0-rc", "1.0.0-rc%0A", "1.0.0-rc."} {
		if f.PutManifest("acme/notes", spelling, rival.Artifact.Manifest) == nil {
			t.Errorf("the tag %s was accepted", spelling)
		}
	}
	for _, path := range []string{"manifests/1.0.0-rc", "manifests/" + first.Artifact.Digest.String(), "manifests/" + signature.String(), "blobs/" + first.Artifact.Layer.Digest.String()} {
		expect(t, f.Do(http.MethodDelete, "/v2/acme/notes/"+path, nil), http.StatusForbidden, "skillpm yank")
		expect(t, f.Get("/v2/acme/notes/"+path), http.StatusOK)
	}
	equal(t, f.Get("/v2/acme/notes/manifests/1.0.0-rc").Body, string(first.Artifact.Manifest))

	// Any other tag may move between versions.
	for _, release := range []*Release{first, f.publish(Skill{Repository: "acme/notes"})} {
		must(t, f.PutManifest("acme/notes", "stable", release.Artifact.Manifest))
		equal(t, f.Get("/v2/acme/notes/manifests/stable").Body, string(release.Artifact.Manifest))
	}
	page := f.Get("/v2/acme/notes/tags/list?n=2")
	expect(t, page, http.StatusOK, `["1.0.0","1.0.0-rc"]`)
	next, _, _ := strings.Cut(page.Header.Get("Link")[1:], ">")
	expect(t, f.Get(next), http.StatusOK, `["stable"]`)
}

func TestSkillsMayShareANameWithAPartOfTheProtocol(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	for _, repository := range []string{"acme/tags", "acme/blobs", "acme/manifests", "acme/uploads", "top"} {
		for _, path := range readsOf(f.publish(Skill{Repository: repository})) {
			expect(t, f.Get(path), http.StatusOK)
		}
	}
	expect(t, f.Publish(pack(t, Skill{Repository: "acme/blobs/notes"})), http.StatusBadRequest, "cannot be called")
	expect(t, f.Publish(pack(t, Skill{Repository: "Acme/notes"})), http.StatusBadRequest, "lower-case")
}

func TestALargeArchiveIsUploadedInChunksAndStreamed(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	release := pack(t, Skill{Repository: "acme/fonts", Files: map[string]string{"font.bin": strings.Repeat("\x00", 3<<20)}})
	location := f.Do(http.MethodPost, "/v2/acme/fonts/blobs/uploads/", nil).Header.Get("Location")
	for _, chunk := range [][]byte{release.Archive[:1000], release.Archive[1000:]} {
		response := f.Do(http.MethodPatch, location, chunk, "Content-Type: application/x-www-form-urlencoded") // as curl sends it
		expect(t, response, http.StatusAccepted)
		location = response.Header.Get("Location")
	}
	expect(t, f.Do(http.MethodPut, location+"&digest="+release.Artifact.Layer.Digest.String(), nil), http.StatusCreated)
	expect(t, f.Do(http.MethodPatch, location, []byte("more")), http.StatusNotFound)
	must(t, f.PushBlobs("acme/fonts", release.Config))
	must(t, f.PutManifest("acme/fonts", "1.0.0", release.Artifact.Manifest))

	blob := "/v2/acme/fonts/blobs/" + release.Artifact.Layer.Digest.String()
	equal(t, digest.FromString(f.Get(blob).Body), release.Artifact.Layer.Digest)
	equal(t, f.Get(blob, "Range: bytes=0-1").Body, "PK")
	expect(t, f.Get("/skills/acme/fonts/-/file?path=font.bin"), http.StatusOK, "too large")
	expect(t, f.PutManifest("acme/fonts", "2.0.0", make([]byte, registry.MaxManifestSize+1)), http.StatusRequestEntityTooLarge)
}

func TestEveryWriteIsInTheAuditLog(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	ci := f.with(token.Grant{Name: "ci", Push: []string{"acme/*"}})
	release := pack(t, Skill{Repository: "acme/notes"})
	must(t, ci.Publish(release))
	expect(t, ci.Publish(pack(t, Skill{Repository: "other/notes"})), http.StatusForbidden)

	file := filepath.Join(f.options.DataDir, "audit.log")
	log, err := os.ReadFile(file)
	must(t, err)
	equal(t, bytes.Count(log, []byte("\n")), 6) // two requests a blob, the tag, and the refusal
	equal(t, bytes.Contains(log, []byte(ci.Token)), false)
	expect(t, servertest.Response{Body: string(log)}, 0,
		`"action":"publish","token":"ci","address":"127.0.0.1","repository":"acme/notes","tag":"1.0.0","digest":"`+release.Artifact.Digest.String()+`","status":201`,
		`"repository":"other/notes","status":403`)
	expect(t, f.Get("/metrics"), http.StatusOK, `skillpm_registry_requests_total{route="push",status="201"} 1`, "skillpm_registry_skills 1")

	must(t, os.Remove(file))
	must(t, os.Mkdir(file, 0o700))
	expect(t, ci.PutManifest("acme/notes", "stable", release.Artifact.Manifest), http.StatusInternalServerError)
	expect(t, ci.Get("/v2/acme/notes/manifests/stable"), http.StatusNotFound)
}

func TestTheLimitOnABlobCountsAllItsChunks(t *testing.T) {
	t.Parallel()
	f := start(t, server.Options{})
	location := f.Do(http.MethodPost, "/v2/acme/notes/blobs/uploads/", nil).Header.Get("Location")
	location = f.Do(http.MethodPatch, location, []byte("x")).Header.Get("Location")

	// It is refused on its declared length, so the body need never be sent.
	connection, err := net.Dial("tcp", strings.TrimPrefix(f.URL, "http://"))
	must(t, err)
	defer connection.Close()
	fmt.Fprintf(connection, "PATCH %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", location, f.Token, skill.MaxArchiveBytes)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	must(t, err)
	defer response.Body.Close()
	equal(t, response.StatusCode, http.StatusRequestEntityTooLarge)
}
