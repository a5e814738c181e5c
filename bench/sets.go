package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill"
	"github.com/skillpm/skillpm/skill/check"
	"github.com/skillpm/skillpm/skill/secrets"
)

// gitHost is rewritten to the server on loopback, since one peer refuses http://.
const gitHost = "https://git.example.com/bench/"

// A set is skills in dir/skills/NAME, also served as a git repository.
type set struct {
	kind  string
	dir   string
	url   string
	names []string
	files int
	bytes int64
}

func (s set) String() string {
	return fmt.Sprintf("%d %s skills: %d files, %.1f MB", len(s.names), s.kind, s.files, float64(s.bytes)/1e6)
}

// generate makes skills of ten files each, of sizes like those of real ones.
func (b *bench) generate(count int) set {
	s := set{kind: "generated", dir: filepath.Join(b.newDir(), "set")}
	random := rand.New(rand.NewPCG(1, uint64(count))) //nolint:gosec // the same text on every run
	words := strings.Fields("the a report table check write read each file before after user team 회의 기록 정리 문서 summary review plan step when then list")
	prose := func(size int) string {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(words[random.IntN(len(words))] + string("    \n"[random.IntN(5)]))
		}
		return text.String()
	}
	for i := range count {
		name := fmt.Sprintf("skill-%04d", i)
		files := map[string]string{
			"SKILL.md":       fmt.Sprintf("---\nname: %s\ndescription: Use for task %d, to %s.\n---\n%s", name, i, strings.Join(strings.Fields(prose(120)), " "), prose(5000)),
			"scripts/run.sh": "#!/bin/sh\necho " + name + "\n",
		}
		for j := range 8 {
			files[fmt.Sprintf("references/part-%d.md", j)] = prose(500 + random.IntN(4000))
		}
		testenv.WriteFiles(b, filepath.Join(s.dir, "skills", name), files)
		s.names = append(s.names, name)
	}
	return b.serve(s)
}

// gather copies the skills under a folder that every tool can install and that
// skillpm can publish.
func (b *bench) gather(from string) set {
	s := set{kind: "real", dir: filepath.Join(b.newDir(), "set")}
	dirs, err := skill.Find(skill.Dir(from), ".")
	b.check(err)
	for _, dir := range dirs {
		tree, err := skill.CollectDir(filepath.Join(from, dir))
		if err != nil {
			continue
		}
		findings, err := check.Run(tree)
		if err != nil || check.Err(findings) != nil || secrets.Check(tree) != nil {
			continue
		}
		files, err := skill.Inspect(tree)
		b.check(err)
		dest := filepath.Join(s.dir, "skills", files.Name)
		if _, err := os.Stat(dest); err == nil || files.HookDigest != "" {
			continue
		}
		b.check(os.MkdirAll(filepath.Dir(dest), 0o777))
		_, err = skill.Extract(tree, dest)
		b.check(err)
		s.names = append(s.names, files.Name)
	}
	return b.serve(s)
}

func (b *bench) serve(s set) set {
	b.check(filepath.WalkDir(s.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			s.files, s.bytes = s.files+1, s.bytes+info.Size()
		}
		return err
	}))
	// The repository is apart, so that the folder has no .git for cp to copy.
	repository, err := os.MkdirTemp(b.repositories, "set")
	b.check(err)
	b.check(os.CopyFS(repository, os.DirFS(s.dir)))
	testenv.Commit(b, repository)
	testenv.Git(b, repository, "repack", "-adq")
	s.url = gitHost + filepath.Base(repository) + ".git"
	return s
}
