//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/testenv"
)

// distributedVersion is the tag that the test gives its copy of this project.
const distributedVersion = "1.2.3"

func TestEachWayToGetSkillpm(t *testing.T) {
	builder, policy := cloneThisProject(t), policyFlag(filepath.Join(t.TempDir(), "policy.yaml"))

	t.Run("go install", func(t *testing.T) {
		builder, bin := builder, t.TempDir()
		builder.t = t
		builder.with("GOBIN="+bin, `GOFLAGS="-ldflags=`+policy+`"`).run("go", "install", "./cmd/...")
		doTheMainJob(t, bin)
	})

	t.Run("goreleaser", func(t *testing.T) {
		builder := builder
		builder.t = t
		builder.run("goreleaser", "check")
		builder.run("goreleaser", "release", "--skip", "publish", "--config", configForThisSystem(t, policy))

		dist, stem := filepath.Join(builder.Dir, "dist"), "skillpm_"+distributedVersion+"_linux_"+runtime.GOARCH
		for _, name := range []string{stem + ".tar.gz", stem + ".deb"} {
			data, err := os.ReadFile(filepath.Join(dist, name))
			must(t, err)
			expectInFile(t, filepath.Join(dist, "checksums.txt"), fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name))
		}
		u := newUser(t, "tar", "gzip")
		mentions(t, u.run("dpkg-deb", "--contents", filepath.Join(dist, stem+".deb")),
			"/usr/bin/skillpm\n", "/usr/bin/skillpm-registry\n", "/completions/skillpm\n", "/_skillpm\n", "/skillpm.fish\n")
		mentions(t, u.run("tar", "-xvzf", filepath.Join(dist, stem+".tar.gz")),
			"docs/commands.md", "completions/skillpm.bash", "completions/skillpm.ps1")
		doTheMainJob(t, u.Dir)
	})
}

// cloneThisProject commits and tags a copy of the working files, and returns a
// user in a clone of that. They share the developer's Go caches, and download
// nothing.
func cloneThisProject(t *testing.T) user {
	t.Helper()
	origin := filepath.Join(t.TempDir(), "skillpm")
	names := testenv.Git(t, "..", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(names, "\x00") {
		if data, err := os.ReadFile(filepath.Join("..", name)); err == nil { // or it has been deleted
			testenv.WriteFiles(t, origin, map[string]string{name: string(data)})
		}
	}
	testenv.Commit(t, origin)
	testenv.Git(t, origin, "tag", "v"+distributedVersion)

	toolchain := []string{"go"}
	if _, err := exec.LookPath("gcc"); err == nil { // then what is in the cache was built with it
		toolchain = append(toolchain, "gcc", "as", "ld")
	}
	u := newUser(t, toolchain...).with("GOPROXY=off")
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		must(t, err)
		u = u.with(name + "=" + strings.TrimSpace(string(value)))
	}
	u.run("git", "clone", "file://"+origin)
	return u.in(filepath.Join(u.Dir, "skillpm"))
}

// configForThisSystem writes .goreleaser.yaml with one target and one more
// linker flag. It also drops the two settings that would have Go compile every
// dependency again, which takes minutes.
func configForThisSystem(t *testing.T, linkerFlag string) string {
	t.Helper()
	data, err := os.ReadFile("../.goreleaser.yaml")
	must(t, err)
	config := string(data)
	for old, replacement := range map[string]string{
		"goos: [linux, darwin, windows]": "goos: [linux]",
		"goarch: [amd64, arm64]":         "goarch: [" + runtime.GOARCH + "]",
		`ldflags: ["`:                    `ldflags: ["` + linkerFlag + " ",
		"env: [CGO_ENABLED=0]":           "",
		"flags: [-trimpath]":             "",
	} {
		if strings.Count(config, old) != 1 {
			t.Fatalf(".goreleaser.yaml must have %q once", old)
		}
		config = strings.Replace(config, old, replacement, 1)
	}
	path := filepath.Join(t.TempDir(), "goreleaser.yaml")
	must(t, os.WriteFile(path, []byte(config), 0o666))
	return path
}

// doTheMainJob takes two skills from an author to a teammate's clone, with only
// the programs in bin.
func doTheMainJob(t *testing.T, bin string) {
	t.Helper()
	skillpm, server := filepath.Join(bin, "skillpm"), filepath.Join(bin, "skillpm-registry")
	newcomer := func() user { return newUser(t).with("PATH=" + bin) }
	author, developer, teammate := newcomer(), newcomer(), newcomer()
	for _, path := range []string{skillpm, server} {
		if got, want := author.run(path, "--version"), " "+distributedVersion+"\n"; !strings.HasSuffix(got, want) {
			t.Errorf("%s --version says %q", path, got)
		}
	}

	host, data := freeAddress(t), t.TempDir()
	author.Stdin = author.run(server, "token", "create", "--data", data, "--name", "author", "--push", "acme/**")
	author.serve("http://"+host+"/healthz", server, "serve", "--data", data, "--addr", host, "--public")
	author.run(skillpm, "login", host, "-u", "author", "--password-stdin")
	author.run(skillpm, "keygen", "--out", "acme")
	must(t, os.CopyFS(filepath.Join(author.Dir, "skills"), os.DirFS("../testdata/skills")))
	author.run(skillpm, "publish", "skills", "--to", host+"/acme", "--key", "acme.key", "--skip-evals", "no model here")

	testenv.WriteFiles(t, developer.Dir, map[string]string{".gitignore": ".claude/skills/\n"})
	developer.run(skillpm, "install", host+"/acme/meeting-notes@^1.2")
	testenv.Commit(t, developer.Dir)

	testenv.Git(t, teammate.Dir, "clone", developer.Dir, ".")
	mentions(t, teammate.run(skillpm, "install", "--locked"), "+ glossary", "+ meeting-notes")
	expectSameFiles(t, filepath.Join(teammate.Dir, ".claude"), filepath.Join(developer.Dir, ".claude"))
	sameDocument(teammate, "meeting-notes")
	mentions(t, teammate.run(skillpm, "verify", "--key", filepath.Join(author.Dir, "acme.pub")), "verified", "Checked 2 skills")
}
