package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/internal/term"
)

// count words a quantity: "1 skill", "2 skills", "3 dependencies".
func count(n int, noun string) string { return english.Plural(n, noun, "") }

// byteSize words a size: "4.2 KiB".
func byteSize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// place spells a spot in a file, whose line may be 0 for the whole of it.
func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// fromHere shortens an absolute path that is under the working folder.
func fromHere(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// mark is the first cell of a row that says whether something passed.
func mark(passed bool) term.Text {
	if passed {
		return term.Green.Text("pass")
	}
	return term.Red.Text("FAIL")
}

// few lists the first few of many words, or all of them under --verbose.
func (s *session) few(words []string) string {
	if s.Verbose {
		return strings.Join(words, ", ")
	}
	return series.Few(words, 8)
}
