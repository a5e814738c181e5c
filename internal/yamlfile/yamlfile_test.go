package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/yamlfile"
)

type settings struct {
	Name string   `yaml:"name"`
	Tags []string `yaml:"tags"`
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	for _, text := range []string{
		"name: a\n", "\ufeffname: a\r\n", "\n\n---\nname: a\n---\n", "---\n---\nname: a",
		"\xff\xfen\x00a\x00m\x00e\x00:\x00 \x00a\x00",
	} {
		var got settings
		if err := yamlfile.Decode("f", []byte(text), &got); err != nil || got.Name != "a" {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"name: a\nnmae: b":                       `f:2: unknown key "nmae"`,
		"name: a\nname: b":                       `f:2: the key "name" is also on line 1`,
		"tags: x":                                "f:1: a list is needed",
		"name: a\n---\nname: b":                  "f:2: a second YAML document",
		"name: \xc8\xb8\xc0\xc7":                 "not UTF-8",
		"tags:\n  - a\n b: c":                    "f:3: here or below, the indentation is off",
		"name: a\ntags: [a\nb: c":                "f:2: a comma or the closing ] is missing",
		"name: a\ntags: [*.log]":                 "f:2: a value that starts with * or & needs quotes",
		"tags: []\nname: >=1.2 <3":               "f:2: a value that starts with > or | needs quotes",
		"name: a\x1bb":                           "a control character",
		"name: &a [*a]":                          "nests deeper",
		bomb:                                     "limit of 400000 values",
		strings.Repeat("#", yamlfile.MaxBytes+1): "limit of 2 MiB",
	} {
		if err := yamlfile.Decode("f", []byte(text), &settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}
