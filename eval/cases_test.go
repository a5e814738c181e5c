package eval_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillpm/skillpm/eval"
	"github.com/skillpm/skillpm/internal/fault"
)

const oneCase = `{"query": "회의록", "should_trigger": true}`

func TestCasesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("[" + oneCase + "]")
	for _, file := range []string{
		"\ufeff[\r\n" + oneCase + "\r\n]\r\n",
		utf16,
		`{"skill": "x", "queries": [` + oneCase + `]}`,
		`{"evals": [` + oneCase + `,` + oneCase + `]}`,
		`[{"id": 1, "origin": {}, "query": "회의록", "should_trigger": true}]`,
	} {
		if cases, err := eval.ParseCases("f", []byte(file)); err != nil || !slices.Equal(cases, []eval.Case{{Query: "회의록", ShouldTrigger: true}}) {
			t.Errorf("%q: got %v, %v", file, cases, err)
		}
	}
}

func TestBadCasesNameTheLineAndCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                          "f:1: it is not JSON",
		"[\n" + oneCase + ",\n]":    "f:3: it is not JSON",
		"[]":                        "holds no cases",
		"[\"\xc0\xc7\"]":            "not UTF-8",
		`["a"]`:                     "must be an object",
		`[{"should_trigger":true}]`: `no "query"`,
		"[" + oneCase + ",\n" + `{"query": "a"}]`:                            `f:2: this case needs "should_trigger"`,
		"[" + oneCase + ",\n" + `{"query": "회의록", "should_trigger": false}]`: "f:2: an earlier case",
		`{"evals": [{"prompt": "a"}]}`:                                       "what a skill does",
		"[" + strings.Repeat(oneCase+",", eval.MaxCases) + oneCase + "]":     "the limit is 500",
	} {
		if _, err := eval.ParseCases("f", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParseCases(f *testing.F) {
	f.Add([]byte("[" + oneCase + "]"))
	f.Add([]byte(`{"queries": [null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cases, err := eval.ParseCases("f", data); err == nil {
			if again, err := eval.ParseCases("f", eval.FormatCases(cases)); err != nil || !slices.Equal(again, cases) {
				t.Errorf("%v came back as %v, %v", cases, again, err)
			}
		}
	})
}

func TestFindCasesPrefersTheNearestNamedFile(t *testing.T) {
	root := t.TempDir()
	create := func(name string) string {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	dir := filepath.Dir(create("project/skills/folder/SKILL.md"))
	create("project/.git")
	create("evals/notes/trigger-eval.json")
	create("project/skills/folder/evals/evals.json")
	if found, err := eval.FindCases(dir, "notes", ""); !errors.Is(err, eval.ErrNoCases) {
		t.Fatalf("got %+v, %v", found, err)
	}
	if found, err := eval.FindCases(dir, "notes", "../../../evals/notes/trigger-eval.json"); fault.KindOf(err) != fault.Refused {
		t.Errorf("a manifest led out of the project: %+v, %v", found, err)
	}
	for i, name := range []string{"evals/trigger-eval.json", "evals/triggers/folder.json", "evals/notes/trigger-evals.json", "skills/folder/evals/eval_queries.json"} {
		path := create("project/" + name)
		if found, _ := eval.FindCases(dir, "notes", ""); found.Path != path || (found.Project != "") != (i == 0) {
			t.Errorf("got %+v, want %s", found, name)
		}
	}
}
