package skill

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText returns the text of a file saved as UTF-8, or as UTF-16 with a BOM.
func decodeText(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text)
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func isDocument(name string) bool {
	return hasExtension(name, ".md", ".mdx", ".txt", ".json", ".yaml", ".yml", ".toml", ".csv", ".html", ".xml")
}

func hasScriptExtension(name string) bool {
	return hasExtension(name, ".sh", ".bash", ".zsh", ".fish", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl",
		".php", ".lua", ".ps1", ".bat", ".cmd", ".vbs", ".exe", ".jar")
}

// IsText reports whether an agent would read a file, which starts with head,
// as text. The name comes first, so that one NUL cannot hide a document.
func IsText(name string, head []byte) bool {
	if isDocument(name) || hasScriptExtension(name) && !hasExtension(name, ".exe", ".jar") {
		return true
	}
	return bytes.IndexByte(head, 0) < 0 && !bytes.HasPrefix(head, []byte("%PDF-"))
}
