//go:build e2e

package e2e

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

func TestPublishedReleaseSuitsOrasAndCosign(t *testing.T) {
	host := startDockerRegistry(t)
	u := newUser(t, "oras", "cosign").with("COSIGN_PASSWORD=")
	samples, err := filepath.Abs("../testdata/skills")
	must(t, err)
	u.run("skillpm", "keygen", "--out", "author")
	u.run("skillpm", "keygen", "--out", "stranger")
	u.run("skillpm", "publish", samples, "--to", host+"/acme", "--key", "author.key", "--skip-evals", "no model here")
	reference := host + "/acme/meeting-notes:1.2.0"

	u.run("oras", "pull", "--plain-http", "-o", "pulled", reference)
	u.run("skillpm", "pack", filepath.Join(samples, "meeting-notes"), "-o", "packed/")
	pulled, packed := testenv.Contents(t, filepath.Join(u.Dir, "pulled")), testenv.Contents(t, filepath.Join(u.Dir, "packed"))
	if pulled["meeting-notes-1.2.0.skill"] == "" || !maps.Equal(pulled, packed) {
		t.Errorf("oras pulled %v, and pack wrote %v", pulled, packed)
	}

	u.run("cosign", "trusted-root", "create", "--out", "root.json")
	verify := func(key, reference string) outcome {
		return u.try("cosign", "verify", "--key", key, "--insecure-ignore-tlog", "--trusted-root", "root.json", reference)
	}
	if result := verify("author.pub", reference); result.Code != 0 || !strings.Contains(result.Stdout, "skillpm/release/v1") {
		t.Errorf("cosign did not accept the release: %+v", result)
	}
	if result := verify("stranger.pub", reference); result.Code == 0 {
		t.Errorf("cosign accepted another key: %+v", result)
	}

	// A mirror made by oras keeps the signature, and a referrer of another kind does no harm.
	mirror := host + "/mirror/glossary:1.0.3"
	u.run("oras", "attach", "--plain-http", "--artifact-type", "application/spdx+json", host+"/acme/glossary:1.0.3", "root.json")
	u.run("oras", "cp", "--recursive", "--from-plain-http", "--to-plain-http", host+"/acme/glossary:1.0.3", mirror)
	u.run("skillpm", "verify", mirror, "--key", "author.pub")
}

func TestLoginIsSharedWithOras(t *testing.T) {
	host := testenv.ServeRegistry(t, testenv.Bearer).Host
	samples, err := filepath.Abs("../testdata/skills")
	must(t, err)
	for _, login := range [][]string{{"skillpm", "login"}, {"oras", "login", "--plain-http"}} {
		u := newUser(t, "oras")
		u.Stdin = testenv.Password
		u.run(login[0], append(login[1:], host, "-u", testenv.Username, "--password-stdin")...)
		u.run("skillpm", "keygen")
		u.run("skillpm", "publish", samples, "--to", host+"/acme", "--skip-evals", "no model here")
		u.run("oras", "pull", "--plain-http", host+"/acme/glossary:1.0.3")
	}
}
