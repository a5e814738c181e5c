//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/signing"
)

// onBothRegistries runs test against docker-registry, which has no Referrers
// API, and skillpm-registry, which has one and is given serveFlags. The user may
// push to namespace, and has the sample glossary in their folder.
func onBothRegistries(t *testing.T, test func(t *testing.T, u user, namespace string), serveFlags ...string) {
	author := func(t *testing.T) user {
		u := newUser(t)
		must(t, os.CopyFS(filepath.Join(u.Dir, "glossary"), os.DirFS("../testdata/skills/glossary")))
		return u
	}
	t.Run("referrers by tag", func(t *testing.T) { test(t, author(t), startDockerRegistry(t)+"/acme") })
	t.Run("referrers API", func(t *testing.T) {
		u, address, data := author(t), freeAddress(t), t.TempDir()
		u.Stdin = u.run("skillpm-registry", "token", "create", "--data", data, "--name", "ci", "--push", "acme/**")
		u.serve("http://"+address+"/v2/", "skillpm-registry", append([]string{"serve", "--data", data, "--addr", address, "--public"}, serveFlags...)...)
		u.run("skillpm", "login", address, "-u", "ci", "--password-stdin")
		u.Stdin = ""
		test(t, u, address+"/acme")
	})
}

func (u user) publishGlossary(namespace string, flags ...string) {
	u.t.Helper()
	u.run("skillpm", append([]string{"publish", "glossary", "--to", namespace, "--skip-evals", "a test"}, flags...)...)
}

// wantEnding requires an exit code, and some words on stdout or stderr.
func wantEnding(t *testing.T, got outcome, code int, words ...string) {
	t.Helper()
	missing := func(word string) bool { return !strings.Contains(got.Stdout+got.Stderr, word) }
	if got.Code != code || slices.ContainsFunc(words, missing) {
		t.Errorf("exit code %d, want %d with %q\n%s%s", got.Code, code, words, got.Stdout, got.Stderr)
	}
}

func TestCosignAndSkillpmVerifyEachOthersKeys(t *testing.T) {
	onBothRegistries(t, func(t *testing.T, u user, namespace string) {
		u = u.with("COSIGN_PASSWORD=열려라", signing.PasswordVariable+"=열려라")
		// Each signs with a key that the other made.
		u.run("cosign", "generate-key-pair", "--output-key-prefix", "publisher")
		u.run("skillpm", "keygen", "--out", "reviewer")
		// Empty ones keep cosign from calling the public service.
		u.run("cosign", "trusted-root", "create", "--out", "root.json")
		u.run("cosign", "signing-config", "create", "--out", "config.json")
		release := namespace + "/glossary:1.0.3"
		cosignVerify := func(key string, command ...string) outcome {
			return u.try("cosign", append(command, "--key", key, "--insecure-ignore-tlog", "--trusted-root", "root.json", release)...)
		}

		u.publishGlossary(namespace, "--key", "publisher.key")
		wantEnding(t, cosignVerify("publisher.pub", "verify"), 0, signing.ReleaseType)
		wantEnding(t, cosignVerify("publisher.pub", "verify-attestation", "--type", signing.ReleaseType), 0)
		wantEnding(t, cosignVerify("publisher.pub", "verify-attestation", "--type", signing.ApprovalType), 1)
		if cosignVerify("reviewer.pub", "verify").Code == 0 {
			t.Error("cosign accepts a key that did not sign")
		}

		wantEnding(t, u.try("skillpm", "verify", release, "--key", "reviewer.pub"), 3)
		u.run("cosign", "sign", "--yes", "--key", "reviewer.key", "--signing-config", "config.json", "--trusted-root", "root.json", release)
		wantEnding(t, u.try("skillpm", "verify", release, "--key", "reviewer.pub"), 0, "reviewer")
		wantEnding(t, u.try("skillpm", "verify", release, "--key", "publisher.pub"), 0, "publisher")

		// cosign's signature binds the digest, and says nothing of evals.
		must(t, os.WriteFile(filepath.Join(u.Dir, "policy.yaml"), []byte(`allow: [{source: "**", signers: [{key: reviewer.pub}], evals: passed}]`), 0o644))
		wantEnding(t, u.try("skillpm", "verify", release, "--policy", "policy.yaml"), 3, "allow.evals")
	})
}
