package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/testenv"
)

// A shelf is a registry that has a set of skills, each signed.
type shelf struct {
	server     *testenv.Server
	references []string
	key        string // without .key or .pub
}

func (b *bench) publishCommand(skills set, key, host string) []string {
	return []string{b.skillpm, "publish", skills.dir, "--to", host + "/bench", "--version", "1.0.0", "--key", key + ".key", "--skip-evals", "benchmark"}
}

func (b *bench) shelve(skills set) shelf {
	u := b.newUser()
	s := shelf{server: testenv.ServeRegistry(b, testenv.Anonymous), key: filepath.Join(u.project, "bench")}
	u.run(b.skillpm, "keygen", "--out", s.key)
	for u.run(b.publishCommand(skills, s.key, s.server.Host)...).time >= patience {
		// It goes on from where it was stopped.
	}
	for _, name := range skills.names {
		s.references = append(s.references, s.server.Host+"/bench/"+name)
	}
	return s
}

func (b *bench) ours(words ...string) []string { return append([]string{b.skillpm}, words...) }

func committed() []string { return []string{"skills.yaml", "skills.lock"} }

// timeOtherCommands covers what no peer does.
func (b *bench) timeOtherCommands(skills set) {
	stocked := sync.OnceValue(func() shelf { return b.shelve(skills) })
	signed := sync.OnceValue(func() user {
		u := b.newUser()
		u.run(b.ours("trust", "add", "**", "--key", stocked().key+".pub")...)
		u.run(b.ours(append([]string{"install"}, stocked().references...)...)...)
		return u
	})
	if job := "Cold restore from a registry, signatures checked"; b.only.MatchString(job) {
		contenders := []contender{{"skillpm", func() user { return signed().stranger(committed()) }, b.ours("install"), len(skills.names)}}
		if has("oras") && has("unzip") {
			script := "mkdir -p .claude/skills; for r in " + strings.Join(stocked().references, " ") +
				`; do oras pull --plain-http "$r:1.0.0" && unzip -q "${r##*/}-1.0.0.skill" -d .claude/skills || exit; done`
			contenders = append(contenders, contender{"`oras pull` and `unzip`", b.newUser, []string{"sh", "-c", script}, len(skills.names)})
		}
		b.compare(job, contenders, nil)
	}

	first := filepath.Join(skills.dir, "skills", skills.names[0])
	header("Command", "ms", "MiB")
	for _, job := range []struct {
		name    string
		prepare func() user
		words   []string
	}{
		{"`install`, signed, warm cache", func() user { return signed().inNewProject(committed()...) }, []string{"install"}},
		{"`install`, signed, nothing to do", signed, []string{"install"}},
		{"`list`, signed and trusted", signed, []string{"list"}},
		{"`verify --offline`, signed", signed, []string{"verify", "--offline"}},
		{"`outdated`, from a registry", signed, []string{"outdated"}},
		{"`update`, from a registry, nothing new", signed, []string{"update"}},
		{"`diff` of one skill", signed, []string{"diff", skills.names[0]}},
		{"`audit` of the scope", signed, []string{"audit"}},
		{"`doctor`", signed, []string{"doctor"}},
		{"`check` of all", b.newUser, []string{"check", skills.dir}},
		{"`pack` of one skill", b.newUser, []string{"pack", first, "--version", "1.0.0", "-o", "out.skill"}},
		{"`install --scope claude-ai` of all", b.newUser, []string{"install", skills.dir, "--all", "--scope", "claude-ai"}},
	} {
		if b.only.MatchString(job.name) {
			result := b.race(contender{prepare: job.prepare, command: b.ours(job.words...)})[0]
			row(job.name, result.String(), result.mebibytes())
		}
	}
	if job := "`publish` of all, to an empty registry"; b.only.MatchString(job) {
		row(job, b.newUser().run(b.publishCommand(skills, stocked().key, testenv.ServeRegistry(b, testenv.Anonymous).Host)...).String(), "")
	}
}

// timeSlowRegistry shows how well requests overlap.
func (b *bench) timeSlowRegistry() {
	const count, delay = 50, 50 * time.Millisecond
	title := fmt.Sprintf("%d signed skills, with %v added to each request", count, delay)
	if !b.only.MatchString(title) {
		return
	}
	stocked := b.shelve(b.generate(count))
	install := b.ours(append([]string{"install"}, stocked.references...)...)
	locked := b.newUser()
	locked.run(install...)
	stocked.server.Delay(delay)
	results := b.race(
		contender{"skillpm", b.newUser, install, count},
		contender{"skillpm", func() user { return locked.stranger(committed()) }, b.ours("install"), count},
	)
	fmt.Printf("\n### %s\n", title)
	header("Job", "ms")
	row("Resolve and install, cold", results[0].String())
	row("Restore from the lock, cold", results[1].String())
}
