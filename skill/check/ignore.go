package check

import (
	"path"
	"regexp"
	"sync"

	"github.com/skillpm/skillpm/skill"
)

var (
	garbledIgnore    = rule{"garbled-ignore", Error, "save it as UTF-8, with LF or CRLF line endings"}
	excludeBackslash = rule{"exclude-backslash", Error, "write / between folders, on Windows too"}
)

// windowsSeparator matches a backslash, unless it is before one of the few
// characters that can both be in a file's name and need escaping.
var windowsSeparator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\([^][{}#! ]|$)`) })

// checkIgnores finds patterns that leave nothing out, so that what the author
// meant to keep back would be published.
func (in *inspection) checkIgnores() error {
	for _, pattern := range in.manifest.Exclude {
		if windowsSeparator().MatchString(pattern) {
			in.report(excludeBackslash, skill.ManifestFile, 0, `in exclude, the \ in %s does not separate folders, so what it names would be packed`, pattern)
		}
	}
	for _, file := range in.tree.Files {
		if path.Base(file.Path) != ".gitignore" {
			continue
		}
		data, err := in.tree.ReadFile(file.Path)
		if err != nil {
			return err
		}
		if line := skill.GarbledIgnore(data); line > 0 {
			in.report(garbledIgnore, file.Path, line, "this line is not UTF-8 text or ends in CR alone, so what it names would be packed")
		}
	}
	return nil
}
