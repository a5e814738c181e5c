package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/skillpm/skillpm/internal/series"
)

// count words a quantity: "1 skill", "2 skills", "3 dependencies".
func count(n int, noun string) string { return english.Plural(n, noun, "") }

// byteSize words a size: "4.2 KiB".
func byteSize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// oneOf lists alternatives: "a, b or c".
func oneOf(words []string) string { return english.WordSeries(words, "or") }

// few lists the first few of many words, or all of them under --verbose.
func (s *session) few(words []string) string {
	if s.verbose {
		return strings.Join(words, ", ")
	}
	return series.Few(words, 8)
}
