package pkgmgr

import (
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/fault"
	"github.com/skillpm/skillpm/internal/series"
	"github.com/skillpm/skillpm/internal/suggest"
)

// unknownName adds to an error about a name the one that was probably meant,
// or else those that there are.
func unknownName(err *fault.Error, name string, known []string) error {
	return err.Hint("%s", suggest.Hint(name, known))
}

// someOf lists the first few of many names.
func someOf(names []string) string { return series.Few(names, 12) }

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// about puts a skill's name before an error that does not start with it.
func about(name string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), name+" ") || strings.HasPrefix(err.Error(), name+":") {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
