package cli

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testenv"
	"github.com/skillpm/skillpm/skill"
)

func init() {
	scriptCommand("write FILE [LINE…]", func(ts *testscript.TestScript, args []string) {
		writeFile(ts, args[0], strings.Join(args[1:], "\n")+"\n")
	})
	scriptCommand("skill DIR [LINE…]", func(ts *testscript.TestScript, args []string) {
		front := "---\nname: " + filepath.Base(args[0]) + "\ndescription: Use when testing.\n---\n"
		writeFile(ts, args[0]+"/SKILL.md", front+strings.Join(args[1:], "\n")+"\n")
	})
	scriptCommand("substitute FILE OLD NEW", func(ts *testscript.TestScript, args []string) {
		text := ts.ReadFile(args[0])
		if !strings.Contains(text, args[1]) {
			ts.Fatalf("%s does not hold %q", args[0], args[1])
		}
		writeFile(ts, args[0], strings.ReplaceAll(text, args[1], args[2]))
	})
	scriptCommand("crlf FILE", func(ts *testscript.TestScript, args []string) {
		writeFile(ts, args[0], strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n"))
	})
	scriptCommand("archive FILE DIR", func(ts *testscript.TestScript, args []string) {
		var out bytes.Buffer
		files := os.DirFS(ts.MkAbs(args[1]))
		if strings.HasSuffix(args[0], ".tar.gz") {
			compressed := gzip.NewWriter(&out)
			archive := tar.NewWriter(compressed)
			ts.Check(archive.AddFS(files))
			ts.Check(archive.Close())
			ts.Check(compressed.Close())
		} else {
			archive := zip.NewWriter(&out)
			ts.Check(archive.AddFS(files))
			ts.Check(archive.Close())
		}
		writeFile(ts, args[0], out.String())
	})
	scriptCommand("digest NAME FILE", func(ts *testscript.TestScript, args []string) {
		ts.Setenv(args[0], "sha256:"+skill.Sum([]byte(ts.ReadFile(args[1]))))
	})
}

func writeFile(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	testenv.WriteFiles(worldOf(ts), filepath.Dir(path), map[string]string{filepath.Base(path): text})
}
