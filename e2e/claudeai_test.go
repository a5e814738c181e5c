//go:build e2e

package e2e

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"

	"github.com/skillpm/skillpm/internal/testenv"
)

// uploadFaults judges a zip by claude.ai's rules. It is a second opinion, so it
// uses none of skillpm's code, and another YAML parser.
func uploadFaults(file string) (faults []string, body string) {
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	archive, err := zip.OpenReader(file)
	if err != nil {
		return []string{err.Error()}, ""
	}
	defer archive.Close()

	name := strings.TrimSuffix(filepath.Base(file), ".zip")
	require(regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(name) && len(name) <= 64, "bad name")
	require(!regexp.MustCompile(`claude|anthropic`).MatchString(name), "reserved name")
	require(len(archive.File) <= 200, "too many files")
	var size uint64
	for _, entry := range archive.File {
		size += entry.UncompressedSize64
		require(regexp.MustCompile(`^`+name+`/[ -\[\]-~]+$`).MatchString(entry.Name), "bad path %s", entry.Name)
		require(entry.Mode().IsRegular(), "%s is a link", entry.Name)
		require(path.Base(entry.Name) != "SKILL.md" || entry.Name == name+"/SKILL.md", "a second SKILL.md")
		require(!regexp.MustCompile(`\.zip$|/\.claude-plugin/plugin\.json$`).MatchString(entry.Name), "it holds %s", entry.Name)
	}
	require(size <= 30e6, "too large")

	document, _ := fs.ReadFile(archive, name+"/SKILL.md")
	parts := regexp.MustCompile(`(?s)\A---\n(.*?)\n---\n(.*)`).FindSubmatch(document)
	if parts == nil {
		return append(faults, "no frontmatter on line 1"), ""
	}
	var front struct {
		Name, Description, License, Compatibility string
		Metadata                                  map[string]string
		AllowedTools                              string `yaml:"allowed-tools"`
	}
	err = yaml.UnmarshalStrict(parts[1], &front)
	require(err == nil, "%v", err)
	require(front.Name == name, "the name is %q", front.Name)
	require(front.Description != "" && utf8.RuneCountInString(front.Description) <= 1024, "bad length of description")
	require(!strings.ContainsAny(front.Description, "<>"), "angle brackets")
	require(utf8.RuneCountInString(front.Compatibility) <= 500, "long compatibility")
	return faults, string(parts[2])
}

func TestTheIndependentCheckRefusesAPlainPackage(t *testing.T) {
	u := newUser(t)
	testenv.WriteFiles(t, u.Dir, map[string]string{"SKILL.md": "---\nname: claude-x\ndescription: a <b>\nversion: 1.0.0\n---\n", "양식.md": ""})
	file := filepath.Join(t.TempDir(), "claude-x.zip")
	u.run("skillpm", "pack", "-o", file)
	if faults, _ := uploadFaults(file); len(faults) != 4 {
		t.Errorf("want the name, a path, a key and the brackets, got %q", faults)
	}
}

// publishedSkills returns the folder of every real skill in the test data.
func publishedSkills(t *testing.T) []string {
	t.Helper()
	var dirs []string
	must(t, filepath.WalkDir(filepath.Join(folderFromEnv(t, "SKILLPM_TEST_DATA"), "repos"), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "SKILL.md" {
			dirs = append(dirs, filepath.Dir(file))
		}
		return err
	}))
	if len(dirs) < 150 {
		t.Fatalf("found only %d skills", len(dirs))
	}
	return dirs
}

func TestEveryRealSkillExportsOrIsRefusedForATrueReason(t *testing.T) {
	u, renamed := newUser(t), 0
	dirs := publishedSkills(t)
	for _, dir := range dirs {
		source := filepath.Join(dir, "SKILL.md")
		original, err := os.ReadFile(source)
		must(t, err)
		out := t.TempDir()
		install := []string{"install", source, "--scope", "claude-ai", "--dir", out, "--allow", "hooks", "--allow", "plugin"}
		if result := u.try("skillpm", install...); result.Code != 0 {
			reserved := regexp.MustCompile(`(?m)^name:.*(claude|anthropic)`).Match(original)
			if result.Code != 3 || !reserved || !strings.Contains(result.Stderr, "--as") {
				t.Errorf("%s: exit code %d\n%s", dir, result.Code, result.Stderr)
				continue
			}
			u.run("skillpm", append(install, "--as", "renamed")...)
			renamed++
		}
		zips, _ := filepath.Glob(filepath.Join(out, "*.zip"))
		if len(zips) != 1 {
			t.Fatalf("%s gave %q", dir, zips)
		}
		if faults, body := uploadFaults(zips[0]); len(faults) > 0 || !strings.HasSuffix(string(original), "\n"+body) || body == "" {
			t.Errorf("%s: the zip has the faults %q, or another body", dir, faults)
		}
	}
	t.Logf("%d skills exported, %d of them only under another name", len(dirs), renamed)
}
