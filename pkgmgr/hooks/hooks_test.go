package hooks_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/skillpm/skillpm/pkgmgr/hooks"
)

func command(event, line string) hooks.Group {
	return hooks.Group{Event: event, Value: fmt.Appendf(nil, `{"hooks":[{"type":"command","command":%q}]}`, line)}
}

func Example() {
	group, _ := hooks.Expand(command("Stop", "${CLAUDE_SKILL_DIR}/done.sh"), hooks.InProject(".claude/skills/notes"))
	groups := []hooks.Group{group}

	installed, _ := hooks.Sync([]byte("{\n  \"model\": \"opus\"\n}\n"), nil, groups, hooks.Note{})
	removed, _ := hooks.Sync(installed.Settings, groups, nil, installed.Note)
	fmt.Printf("%s%s", installed.Settings, removed.Settings)
	// Output:
	// {
	//   "model": "opus",
	//   "hooks": {
	//     "Stop": [
	//       {
	//         "hooks": [
	//           {
	//             "type": "command",
	//             "command": "\"$CLAUDE_PROJECT_DIR/.claude/skills/notes\"/done.sh"
	//           }
	//         ]
	//       }
	//     ]
	//   }
	// }
	// {
	//   "model": "opus"
	// }
}

func anyGroup(t *rapid.T) hooks.Group {
	return command(
		rapid.SampledFrom([]string{"Stop", "PreToolUse", "a/b"}).Draw(t, "event"),
		rapid.SampledFrom([]string{"a && b > c", "회의록", "fmt", "lint"}).Draw(t, "command"))
}

// anySettings draws a valid file with white space of any kind between its tokens.
func anySettings(t *rapid.T) []byte {
	space := func() string {
		return rapid.SampledFrom([]string{"", "", " ", "\n", "\n  ", "\r\n\t", "\n\n    "}).Draw(t, "space")
	}
	join := func(open, end string, parts []string) string {
		parts = rapid.Permutation(parts).Draw(t, "order")
		for i := range parts {
			parts[i] = space() + parts[i] + space()
		}
		return open + strings.Join(parts, ",") + space() + end
	}
	some := func(parts ...string) []string {
		return slices.DeleteFunc(parts, func(string) bool { return rapid.Bool().Draw(t, "omit") })
	}
	event := func(name string) string {
		var groups []string
		for range rapid.IntRange(0, 2).Draw(t, "groups") {
			groups = append(groups, string(anyGroup(t).Value))
		}
		return `"` + name + `"` + space() + ":" + space() + join("[", "]", groups)
	}
	text := space()
	switch rapid.IntRange(0, 9).Draw(t, "form") {
	case 0:
		return nil
	case 1:
	default:
		events := join("{", "}", some(event("Stop"), event("PreToolUse"), event("Stop")))
		text += join("{", "}", some(`"hooks":`+space()+events, `"hooks":{}`, `"n": 1.0e3`, `"env":{"A":"\u00e9 한"}`)) + space()
	}
	switch rapid.IntRange(0, 5).Draw(t, "encoding") {
	case 0:
		text = "\ufeff" + text
	case 1:
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	}
	return []byte(text)
}

func TestRemovalInAnyOrderGivesTheOriginalBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := anySettings(t)
		skills := rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(anyGroup), 1, 3), 1, 4).Draw(t, "skills")
		installed := make([][]hooks.Group, len(skills))
		settings, saved := original, []byte("{}")

		toggle := func(i int) {
			had := slices.Concat(installed...)
			if installed[i] == nil {
				installed[i] = skills[i]
			} else {
				installed[i] = nil
			}
			want := slices.Concat(installed...)
			var note hooks.Note
			if err := json.Unmarshal(saved, &note); err != nil {
				t.Fatal(err)
			}
			result, err := hooks.Sync(settings, had, want, note)
			if err != nil {
				t.Fatal(err)
			}
			again, err := hooks.Sync(result.Settings, want, want, result.Note)
			if err != nil || len(again.Added) > 0 || !bytes.Equal(again.Settings, result.Settings) {
				t.Fatalf("a second Sync of %q added %s: %v", result.Settings, again.Added, err)
			}
			settings = result.Settings
			saved, _ = json.Marshal(again.Note)
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(skills)-1), 1, 10).Draw(t, "steps") {
			toggle(i)
		}
		for _, i := range rapid.Permutation([]int{0, 1, 2, 3}[:len(skills)]).Draw(t, "removals") {
			if installed[i] != nil {
				toggle(i)
			}
		}
		if !bytes.Equal(settings, original) || (settings == nil) != (original == nil) {
			t.Fatalf("got %q, want %q", settings, original)
		}
	})
}

func TestSync(t *testing.T) {
	const fmtHook = `{"hooks":[{"type":"command","command":"fmt"}]}`
	group := func(value string) []hooks.Group { return []hooks.Group{{Event: "Stop", Value: []byte(value)}} }
	stop := func(groups string) string { return `{"hooks":{"Stop":[` + groups + `]}}` }
	described := `{"description":"x","matcher":"","hooks":[{"command":"fmt","type":"command"}]}`
	tests := []struct {
		name, settings string
		had, want      []hooks.Group
		result         string
	}{
		{"without a note, what is emptied is pruned", `{"a":1,"hooks":{"Stop":[` + fmtHook + `]}}`, group(fmtHook), nil, `{"a":1}`},
		{"and so is the file", stop(fmtHook), group(fmtHook), nil, ""},
		{"but not so as to wake a hidden key", `{"hooks":{"A":[]},"hooks":{"Stop":[` + fmtHook + `]}}`, group(fmtHook), nil, `{"hooks":{"A":[]},"hooks":{}}`},
		{"a rewritten group is not added twice", stop(fmtHook), group(described), group(described), stop(fmtHook)},
		{"a rewritten group is removed", stop(fmtHook), group(described), nil, ""},
		{"a lost group is put back", `{"a":1}`, group(fmtHook), group(fmtHook), `{"a":1,"hooks":{"Stop":[` + fmtHook + `]}}`},
		{"an edited group is the user's", stop(`{"matcher":"Edit",` + fmtHook[1:]), group(fmtHook), nil, stop(`{"matcher":"Edit",` + fmtHook[1:])},
		{"a change to an unknown key is written", stop(fmtHook), group(fmtHook), group(described), stop(described)},
		{"a broken file is no obstacle without hooks", "{", nil, nil, "{"},
		{"tabs and CRLF are followed", "{\r\n\t\"a\": 1\r\n}", nil, group(`{"hooks":[]}`),
			"{\r\n\t\"a\": 1,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\t\t\t\t\"hooks\": []\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}"},
	}
	for _, test := range tests {
		result, err := hooks.Sync([]byte(test.settings), test.had, test.want, hooks.Note{})
		if err != nil || string(result.Settings) != test.result {
			t.Errorf("%s: got %q, %v; want %q", test.name, result.Settings, err, test.result)
		}
	}
}

func TestAFileThatDoesNotParseIsNamedByLineAndCause(t *testing.T) {
	for settings, want := range map[string]string{
		"{\n// mine\n}":                 "2: JSON allows no comments",
		"{\n\"a\": 1,\n}":               "2: JSON allows no comma after the last item",
		"{\n<<<<<<< HEAD\n":             "2: a git merge conflict",
		"{\n\"a\": 1":                   "2: unexpected end",
		"[]":                            "1: the file must be an object",
		"{\n\"hooks\": []}":             `2: "hooks" must be an object`,
		"{\"hooks\": {\n\"Stop\": {}}}": `2: "Stop" must be a list`,
		"\xfe\xff\x00{\x00}":            "1: the file is not UTF-8",
		"\xff\xfe{\x00}":                "1: the file is damaged UTF-16",
		strings.Repeat("[", 20000):      "1: invalid character '[' exceeded max depth",
	} {
		_, err := hooks.Sync([]byte(settings), nil, []hooks.Group{command("Stop", "fmt")}, hooks.Note{})
		if _, ok := errors.AsType[*hooks.SyntaxError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", settings, err, want)
		}
	}
}

func FuzzSync(f *testing.F) {
	for _, seed := range []string{"", "{ }", `{"hooks":{"Stop":[1,{}]}}`, "\xff\xfe", "\xff\xfe{\x00}\x00"} {
		f.Add([]byte(seed))
	}
	groups := []hooks.Group{command("Stop", "fmt")}
	f.Fuzz(func(t *testing.T, settings []byte) {
		added, err := hooks.Sync(settings, nil, groups, hooks.Note{})
		if err != nil {
			return
		}
		removed, err := hooks.Sync(added.Settings, groups, nil, added.Note)
		if err != nil || !bytes.Equal(removed.Settings, settings) {
			t.Fatalf("got %q, %v; want %q", removed.Settings, err, settings)
		}
	})
}

func TestPresentAgreesWithSync(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, err := hooks.Sync(anySettings(t), nil, rapid.SliceOf(rapid.Custom(anyGroup)).Draw(t, "groups"), hooks.Note{})
		group := anyGroup(t)
		second, syncErr := hooks.Sync(first.Settings, nil, []hooks.Group{group}, hooks.Note{})
		present, presentErr := hooks.Present(first.Settings)
		if err := errors.Join(err, syncErr, presentErr); err != nil {
			t.Fatal(err)
		}
		if has := present.Has(group); has != (len(second.Added) == 0) {
			t.Errorf("Has is %v, and Sync added %d", has, len(second.Added))
		}
	})
}
