package hooks

import (
	"bytes"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/internal/fault"
)

// placeholder matches the ways in which a hook names its own skill's folder:
// with braces, with a default value that is then not needed, or bare.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const name = `CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)`
	return regexp.MustCompile(`\$\{` + name + `(?::?[-?](?:[^{}]|\{[^{}]*\})*)?\}|\$` + name + `\b`)
})

// NamesItsSkill reports whether the handler holds a placeholder that [Expand] replaces.
func (h Handler) NamesItsSkill() bool {
	return placeholder().MatchString(h.Command + " " + strings.Join(h.Args, " "))
}

// Folder says how a hook finds the folder of the skill that it came with.
type Folder struct {
	variable string // the environment variable that rest follows, if any
	rest     string
	literal  string // for a handler that runs without a shell
}

// InProject returns the Folder at a slash-separated path from the project's
// root. It is the same in every clone.
func InProject(relative string) Folder {
	rest := path.Join("/", relative)
	return Folder{"CLAUDE_PROJECT_DIR", rest, "${CLAUDE_PROJECT_DIR}" + rest}
}

// InPersonal returns the Folder at the absolute path dir. Below home it is
// spelled with $HOME, so that the settings can be copied to another machine.
func InPersonal(home, dir string) Folder {
	literal := filepath.ToSlash(dir)
	if relative, err := filepath.Rel(home, dir); err == nil && filepath.IsLocal(relative) {
		return Folder{"HOME", "/" + filepath.ToSlash(relative), literal}
	}
	return Folder{"", literal, literal}
}

// Expand replaces ${CLAUDE_SKILL_DIR} and ${CLAUDE_PLUGIN_ROOT} in the group's
// commands, since Claude Code sets neither for a hook in settings.json. The
// folder stays one word to the shell, however the author quoted the placeholder.
func Expand(group Group, folder Folder) (Group, error) {
	rule, err := group.Rule()
	if err != nil {
		return Group{}, fault.New("a %s hook is malformed: %w", group.Event, err).
			Hint(`write it as {"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}`)
	}
	root, err := hujson.Parse(group.Value)
	if err != nil {
		return Group{}, err
	}
	handlers := items(root.Find("/" + hooksKey))
	if len(handlers) != len(rule.Handlers) {
		return Group{}, fault.New("a %s hook needs exactly one %q list", group.Event, hooksKey)
	}
	for i, handler := range rule.Handlers {
		if strings.Contains(handler.Command+strings.Join(handler.Args, " "), "${CLAUDE_PLUGIN_DATA}") {
			return Group{}, fault.New("a %s hook uses ${CLAUDE_PLUGIN_DATA}, which Claude Code refuses outside a plugin", group.Event).
				Hint("install it as a Claude Code plugin instead")
		}
		expand := folder.forShell
		switch {
		case handler.Args != nil:
			expand = folder.forExec
		case handler.Shell == "powershell":
			expand = folder.forPowerShell
		}
		for _, member := range items(handlers[i].value) {
			if member.key != "command" && member.key != "args" {
				continue
			}
			for value := range member.value.All() {
				if text, ok := value.Value.(hujson.Literal); ok && placeholder().MatchString(text.String()) {
					value.Value = hujson.String(expand(text.String()))
				}
			}
		}
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, root.Pack())
	return Group{group.Event, compact.Bytes()}, err
}

func (f Folder) forExec(word string) string {
	return placeholder().ReplaceAllLiteralString(word, f.literal)
}

func (f Folder) forShell(command string) string {
	inner := escape(f.rest, '\\', "\\\"$`")
	if f.variable != "" {
		inner = "$" + f.variable + inner
	}
	return substitute(command, '\\', func(quote byte) string {
		switch quote {
		case '"':
			return inner
		case '\'':
			return `'"` + inner + `"'`
		}
		return `"` + inner + `"`
	})
}

// PowerShell does not join a quoted string to what follows it, and does not
// split a variable's value. So the folder is escaped rather than quoted, and
// a single-quoted string that holds it becomes a double-quoted one.
func (f Folder) forPowerShell(command string) string {
	inner := escape(f.rest, '`', "`\"'$ ()&;,|{}<>@#‘’‚‛“”„")
	switch f.variable {
	case "":
	case "HOME": // PowerShell's own variable; Windows does not put it in the environment
		inner = "${HOME}" + inner
	default:
		inner = "${env:" + f.variable + "}" + inner
	}
	command = regexp.MustCompile("\"(?:[^\"`]|`.)*\"|`.|'(?:[^']|'')*'").ReplaceAllStringFunc(command, func(quoted string) string {
		if quoted[0] != '\'' || !placeholder().MatchString(quoted) {
			return quoted
		}
		parts := placeholder().Split(strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"), -1)
		for i, part := range parts {
			parts[i] = escape(part, '`', "`\"$“”„")
		}
		return `"` + strings.Join(parts, inner) + `"`
	})
	return substitute(command, '`', func(byte) string { return inner })
}

// substitute replaces each placeholder with what spell gives for the quoting
// in force there: a double quote, a single quote, or else none.
func substitute(command string, escapeCharacter byte, spell func(quote byte) string) string {
	placeholders := map[int]int{} // from where each starts to where it ends
	for _, match := range placeholder().FindAllStringIndex(command, -1) {
		placeholders[match[0]] = match[1]
	}
	var out strings.Builder
	pending := []byte{0} // the character that closes each open quote or substitution
	for rest := command; rest != ""; {
		closer, length := pending[len(pending)-1], 1
		done := command[:len(command)-len(rest)]
		if end, ok := placeholders[len(done)]; ok {
			out.WriteString(spell(closer))
			rest = command[end:]
			continue
		}
		switch next := rest[0]; {
		case next == closer && len(pending) > 1:
			pending = pending[:len(pending)-1]
		case closer == '\'':
		case next == escapeCharacter:
			length = min(2, len(rest))
		case strings.HasPrefix(rest, "$("):
			pending, length = append(pending, ')'), 2
		case next == '`':
			pending = append(pending, next)
		case closer == '"':
		case next == '"' || next == '\'':
			pending = append(pending, next)
		case next == '(':
			pending = append(pending, ')')
		case next == '#' && (done == "" || strings.Contains(whiteSpace, done[len(done)-1:])):
			// A comment, in which an apostrophe opens nothing.
			comment, _, _ := strings.Cut(rest, "\n")
			out.WriteString(placeholder().ReplaceAllLiteralString(comment, spell(0)))
			rest = rest[len(comment):]
			continue
		}
		out.WriteString(rest[:length])
		rest = rest[length:]
	}
	return out.String()
}

func escape(text string, with rune, special string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			out.WriteRune(with)
		}
		out.WriteRune(r)
	}
	return out.String()
}
